"""Takes NVBench's flags and writes its JSON, with scripted times, since the real one needs a GPU.

suite.json in the current folder describes the program:

    {"year": 2022, 2023 or 2026, "start_up_s": 0, "benchmarks": [
        {"name": "copy", "axes": {"N": {"type": "int64", "pow2": true, "values": [20]}},
         "us": 10, "except": {"N=2^20": 30 or "skip" or "throw" or "crash"}, "cpu_only": false}]}

It keeps NVBench's traps: flags bind to the last -b, numbers are read as far as they go, an unknown
flag leaves an empty file, and before 2024 a kernel that CUDA loads lazily deadlocks. Each state
that runs adds a line to $RUN_LOG.
"""
import itertools
import json
import os
import re
import signal
import struct
import sys
import time

SUITE = json.load(open("suite.json"))
MODERN = SUITE["year"] > 2023
HAS_LIST = SUITE["year"] > 2022
DEADLOCKS = not MODERN and os.environ.get("CUDA_MODULE_LOADING") != "EAGER"
WITH_VALUE = ["--min-samples", "--min-time", "--max-noise", "--timeout", "-d", "--devices"]
SWITCHES = ["--quiet"]
if MODERN:
    WITH_VALUE += ["--stopping-criterion", "--target-samples", "--throttle-threshold"]
    SWITCHES += ["--no-batch"]


def refuse(message):
    sys.exit(f"NVBench encountered an error:\n\n{message}")


def set_option(options, flag, value):
    criterion = options.get("--stopping-criterion", "stdrel")
    needs = {"--target-samples": "sample-count", "--min-time": "stdrel", "--max-noise": "stdrel"}
    if flag == "--stopping-criterion" and options.keys() & {flag, *needs}:
        refuse(f"--stopping-criterion {value} would overwrite or discard earlier options")
    if needs.get(flag, criterion) != criterion:
        refuse(f"{flag} is not valid for the active stopping criterion '{criterion}'")
    options[flag] = value


def split_values(text):
    """Only a list can hold a colon, and its empty entries are dropped."""
    if re.fullmatch(r"\[[^\]]+,[^\]]+\]", text):
        return [value.strip() for value in text[1:-1].split(",") if value]
    single = re.fullmatch(r"\[?([^,:\]]+)\]?", text) or refuse(f"Cannot read the values `{text}`")
    return [single[1].strip()]


def set_axis(benchmark, spec):
    name, flag, text = re.fullmatch(r"([^\[:]+?)(\[pow2\])?=(.+)", spec).groups()
    axis = benchmark["axes"].get(name) or refuse(f"Axis '{name}' not found")
    values = split_values(text)
    if flag and axis["type"] != "int64":
        refuse(f"{name} is no axis of integers")
    if axis["type"] == "type" and not set(values) <= set(axis["values"]):
        refuse(f"Invalid input string for type_axis `{name}`")
    read = {"int64": lambda value: int(re.match(r"-?\d+", value)[0]), "float64": float}
    axis.update(values=[read.get(axis["type"], str)(value) for value in values], pow2=bool(flag))


def chosen(name, shared):
    number = re.match(r"\s*(\+?\d+|-0+(?!\d))", name)
    found = [
        benchmark
        for index, benchmark in enumerate(SUITE["benchmarks"])
        if (index == int(number[0]) if number else benchmark["name"] == name)
    ] or refuse(f"No benchmark named '{name}'")
    return {"axes": {}, **json.loads(json.dumps(found[0])), "options": {}, "shared": dict(shared)}


def exact(axis, value):
    return 2 ** value if axis.get("pow2") else value


def written(axis, value):
    """A state's value. Unlike the list, it has no point in a whole float."""
    text = str(exact(axis, value))
    return text.removesuffix(".0") if axis["type"] == "float64" else text


def spelled(axis, value):
    return f"{value:.5g}" if axis["type"] == "float64" else str(value)


def listing():
    def describe(name, axis):
        values = [
            {"input_string": spelled(axis, value), "description": ""}
            | ({} if axis["type"] == "type" else {"value": exact(axis, value)})
            for value in axis["values"]
        ]
        flags = "pow2" if axis.get("pow2") else ""
        return {"name": name, "type": axis["type"], "flags": flags, "values": values}

    return [
        {"name": each["name"], "axes": [describe(*axis) for axis in each.get("axes", {}).items()]}
        for each in SUITE["benchmarks"]
    ]


def parse(args):
    path, benchmarks, shared, shared_axes = None, [], {}, []
    while args:
        flag = args.pop(0)
        if flag == "--help":
            print("\n".join(f"* `{known}`" for known in WITH_VALUE + SWITCHES))
            sys.exit()
        elif flag == "--jsonlist-benches" and HAS_LIST:
            print(json.dumps({"benchmarks": listing()}))
            sys.exit()
        elif flag == "--jsonbin":
            path = args.pop(0)
            open(path, "w").close()
        elif flag in ("-b", "--benchmark"):
            benchmarks.append(chosen(args.pop(0), shared))
            for spec in shared_axes:
                set_axis(benchmarks[-1], spec)
        elif flag in ("-a", "--axis"):
            set_axis(benchmarks[-1], args.pop(0)) if benchmarks else shared_axes.append(args.pop(0))
        elif flag in WITH_VALUE + SWITCHES:
            value = args.pop(0) if flag in WITH_VALUE else True
            set_option(benchmarks[-1]["options"] if benchmarks else shared, flag, value)
        else:
            refuse(f"Unrecognized command-line argument: `{flag}`.")
    if not benchmarks:
        benchmarks = [chosen(str(index), shared) for index in range(len(SUITE["benchmarks"]))]
        for benchmark, spec in itertools.product(benchmarks, shared_axes):
            set_axis(benchmark, spec)
    return path, benchmarks


def summary(tag, **data):
    return {"tag": tag, "data": [{"name": key, "value": str(value)} for key, value in data.items()]}


def measure(benchmark, seconds, side_file):
    options = benchmark["shared"] | benchmark["options"]
    is_short = "--target-samples" in options or float(options.get("--min-time", 1)) < 0.001
    if not is_short or options.get("-d") != "0":
        refuse(f"{benchmark['name']} would have run for long, or on every GPU")
    count = int(options.get("--target-samples") or options["--min-samples"])
    samples = [seconds * (1 + (index - count // 2) * 1.37e-4) for index in range(count)]
    os.makedirs(os.path.dirname(side_file), exist_ok=True)
    with open(side_file, "wb") as file:
        file.write(struct.pack(f"<{count}f", *samples))
    kind, clock = ("cpu_only", "cpu") if benchmark.get("cpu_only") else ("cold", "gpu")
    shown = "/".join(side_file.split("/")[-2:]) if MODERN else side_file
    return [
        summary(f"nv/{kind}/sample_size", value=count),
        summary(f"nv/{kind}/time/{clock}/mean", value=sum(samples) / count),
        summary(f"nv/json/bin:nv/{kind}/sample_times", filename=shown, size=count),
        *([summary(f"nv/{kind}/time/{clock}/median", value=seconds)] if MODERN else []),
    ]


def run_states(benchmark, side_files):
    axes = benchmark["axes"]
    for values in itertools.product(*(axis["values"] for axis in axes.values())):
        point = list(zip(axes, axes.values(), values))
        label = " ".join(
            f"{name}={'2^' if axis.get('pow2') else ''}{spelled(axis, value)}"
            for name, axis, value in point
        )
        exact_label = " ".join(f"{name}={value}" for name, _, value in point)
        special = benchmark.get("except", {})
        outcome = special.get(label, special.get(exact_label, benchmark["us"]))
        if "RUN_LOG" in os.environ:
            with open(os.environ["RUN_LOG"], "a") as log:
                print(os.getpid(), benchmark["name"], label, file=log)
        if outcome == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        reason = {"skip": "Not supported", "throw": "Unexpected error: bad size"}.get(outcome)
        if DEADLOCKS and not reason:
            reason = "Unexpected error: the first launch ended in a deadlock"
        yield {
            "name": label if benchmark.get("cpu_only") else f"Device=0 {label}".strip(),
            "device": 0,
            "axis_values": [
                {"name": name, "type": axis["type"], "value": written(axis, value)}
                for name, axis, value in point
            ]
            or None,
            "summaries": None if reason else measure(benchmark, outcome / 1e6, next(side_files)),
            "is_skipped": bool(reason),
            **({"skip_reason": reason} if reason else {}),
        }


def main():
    time.sleep(SUITE.get("start_up_s", 0))
    path, benchmarks = parse(sys.argv[1:])
    side_files = (f"{path}-bin/{number}.bin" for number in itertools.count())
    results = {
        "meta": {"version": {"json": {"string": "1.0.0"}, "nvbench": {"string": "0.1.0"}}},
        "devices": [{"id": 0, "name": "Stand-in GPU"}],
        "benchmarks": [
            {
                "name": each["name"],
                "devices": None if each.get("cpu_only") else [0],
                "states": list(run_states(each, side_files)) or None,
            }
            for each in benchmarks
        ],
    }
    with open(path, "w") as file:
        json.dump(results, file)


main()
