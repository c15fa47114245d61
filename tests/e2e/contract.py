"""The server's route table, and schema/openapi.json as a check on real requests and replies."""
import json
import re
from typing import NamedTuple

from jsonschema import Draft202012Validator

from support import TOP

SPEC = json.loads((TOP / "schema/openapi.json").read_text())


class Route(NamedTuple):
    method: str
    pattern: str
    access: str

    @property
    def shape(self):
        return self.method, re.sub(r"{\w+}", "{}", self.pattern)


def routes():
    """Every row of the table; one that this cannot read is an error."""
    source = (TOP / "server/http/routes.c").read_text()
    macros = dict(re.findall(r'#define (\w+) "(.*)"', source))
    table = re.search(r"routes\[\] = \{(.*?)\n\};", source, re.S)[1]
    row = r'\{"(\w+)",\s*([^,]+),\s*ACCESS_(\w+),\s*\w+,\s*\w+\},'
    assert not re.sub(rf"{row}|/\*.*?\*/|\s", "", table, flags=re.S)
    for method, words, access in re.findall(row, table):
        pattern = "".join(macros.get(word, word.strip('"')) for word in words.split())
        yield Route(method, pattern, access.lower())


def operations():
    for path, item in SPEC["paths"].items():
        for method, operation in item.items():
            if method != "parameters":
                yield Route(method.upper(), path, operation["x-access"]), operation


def resolved(node):
    if "$ref" not in node:
        return node
    target = SPEC
    for key in node["$ref"].split("/")[1:]:
        target = target[key]
    return resolved(target)


def closed(schema):
    """The file lets clients expect new fields. We may write none that it lacks."""
    schema = dict(resolved(schema))
    if "allOf" in schema:
        parts = [closed(part) for part in schema["allOf"]]
        schema = {
            "type": "object",
            "required": [name for part in parts for name in part.get("required", [])],
            "properties": {key: one for part in parts for key, one in part["properties"].items()},
        }
    elif "properties" in schema:
        schema["properties"] = {key: closed(one) for key, one in schema["properties"].items()}
    if "properties" in schema:
        schema["additionalProperties"] = False
    if "items" in schema:
        schema["items"] = closed(schema["items"])
    if "anyOf" in schema:
        schema["anyOf"] = [closed(one) for one in schema["anyOf"]]
    return schema


def validate(value, schema):
    schema = closed(schema)
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(value)


def check_exchange(method, address, body, reply):
    """Gives the operation's id."""
    path, _, query = address.partition("?")
    path = re.sub(r"^/api/v1/projects/[^/]+(/jobs/\d)", r"/api/v1\1", path)
    fitting = [
        (route.shape[1].count("{}"), operation)
        for route, operation in operations()
        if route.method == method and re.fullmatch(route.shape[1].replace("{}", "[^/]+"), path)
    ]
    _, operation = min(fitting, key=lambda each: each[0])  # A fixed word goes before a parameter.
    if reply.status < 400:
        parameters = [resolved(one) for one in operation.get("parameters", [])]
        given = {pair.partition("=")[0] for pair in query.split("&") if pair}
        assert {one["name"] for one in parameters if one.get("required")} <= given
        assert given <= {one["name"] for one in parameters}
        if isinstance(body, dict):
            validate(body, operation["requestBody"]["content"]["application/json"]["schema"])

    response = operation["responses"][str(reply.status) if reply.status < 400 else "default"]
    content = resolved(response).get("content")
    if not content:
        assert not reply.text
    else:
        kind = reply.headers.get_content_type()
        described = content[kind if kind in content else kind.partition("/")[0] + "/*"]
        if "schema" in described:
            validate(reply.json, described["schema"])
    return operation["operationId"]
