"""Calls tools through the protocol's own client library, whose Python runs this file.

    python mcp_client.py CALLS PROGRAM ARGUMENT...

CALLS is a JSON list of [tool, arguments]. It prints the tools that are offered, and each result.
"""
import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main(calls, program, *arguments):
    server = StdioServerParameters(command=program, args=list(arguments), env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await session.send_ping()
        offered = await session.list_tools()
        results = [await session.call_tool(*call) for call in json.loads(calls)]
    print(json.dumps([each.model_dump(mode="json", by_alias=True) for each in (offered, *results)]))


asyncio.run(main(*sys.argv[1:]))
