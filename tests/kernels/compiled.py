"""What the compiler shows of the suite's kernels. Run, it prints the table of docs/evidence.md.

Usage: compiled.py KERNELPACE KERNELS_EXECUTABLE
"""
import collections
import json
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KERNELS = Path(__file__).resolve().parents[2] / "kernels"
NVCC = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"


def short_name(demangled):
    name = re.sub(r"^void |\(anonymous namespace\)::|\w+::|\(\w+\)(?=\d)", "", demangled)
    return name.split("(")[0].replace("unsigned char", "u8").replace("float", "f32")


def inspected(kernelpace, suite):
    """Every kernel but the harness's own, once for each architecture."""
    kernels = json.loads(subprocess.check_output([kernelpace, "inspect", suite, "--json"]))
    return [dict(kernel, name=short_name(kernel["name"]))
            for kernel in kernels["kernels"] if "kp__" not in kernel["name"]]


def accesses_in(source):
    """For each kernel, how many of its PTX instructions load or store device memory, by width."""
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder, "kernels.ptx")
        subprocess.run([NVCC, "-std=c++17", "-arch=sm_90", f"-I{KERNELS}", "-ptx", "-o", ptx,
                        KERNELS / source], check=True, timeout=120)
        entries = ptx.read_text().split(".entry ")[1:]
    symbols = "\n".join(entry.split("(")[0] for entry in entries)
    names = subprocess.check_output(["c++filt"], input=symbols, text=True).splitlines()
    access = r"\b(ld|st)\.global[.\w]*?(?:\.v(\d))?\.[bfsu](\d+)\s"
    return {short_name(name): collections.Counter((verb, int(lanes or 1) * int(bits) // 8)
                                                  for verb, lanes, bits in re.findall(access, body))
            for name, body in zip(names, entries)}


def accesses(sources):
    with ThreadPoolExecutor(2) as pool:
        return {name: counts for found in pool.map(accesses_in, sources)
                for name, counts in found.items()}


def span(values):
    low, high = min(values), max(values)
    return f"{low}" if low == high else f"{low}–{high}"


def widest_access(counts, verb):
    return max((size for used, size in counts if used == verb), default="atomic")


def print_table(kernelpace, suite):
    moves = accesses(path for path in KERNELS.glob("*/*.cu"))
    families = collections.defaultdict(list)
    for kernel in inspected(kernelpace, suite):
        family = re.sub(r"<(u8|f32).*", r"<\1>", kernel["name"])
        families[re.sub(r"<(?!u8>|f32>).*", "", family)].append(kernel)
    print("| Kernel | Instances | Registers | Static shared, KiB | Occupancy, % | "
          "Widest load, store (bytes) |\n|---|---|---|---|---|---|")
    for family, kernels in sorted(families.items()):
        widest = (span([widest_access(moves[k["name"]], verb) for k in kernels])
                  for verb in ("ld", "st"))
        print(f"| `{family}` | {len(kernels)} | {span([k['registers'] for k in kernels])} | "
              f"{span([round(k['shared_bytes'] / 1024) for k in kernels])} | "
              f"{span([int(100 * k['occupancy'] + 0.5) for k in kernels])} | {', '.join(widest)} |")


if __name__ == "__main__":
    print_table(*sys.argv[1:])
