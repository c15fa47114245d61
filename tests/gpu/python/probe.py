"""Starts what a benchmark's process starts: the framework that is named, CUDA, and any other
modules that are named. Exits with 77 if one is absent or there is no CUDA build of that framework,
and with 1 if that finds no GPU."""
import importlib
import importlib.util
import sys

from checking import skip


def installed(name):
    if not importlib.util.find_spec(name):
        skip(f"{name} is not installed for {sys.executable}")
    return importlib.import_module(name)


def torch_finds_gpu():
    torch = installed("torch")
    if not torch.version.cuda:
        skip("this PyTorch is not built for CUDA")
    return torch.cuda.is_available() and torch.zeros(1, device="cuda").numel() == 1


def triton_finds_gpu():
    installed("triton")
    return torch_finds_gpu()


def cupy_finds_gpu():
    cupy = installed("cupy")
    if cupy.cuda.runtime.is_hip:
        skip("this CuPy is not built for CUDA")
    return cupy.is_available() and cupy.zeros(1, dtype=cupy.float32).size == 1


def jax_finds_gpu():
    platform = installed("jax").default_backend()
    if not any(name.startswith("jax_plugins.") and "cuda" in name for name in sys.modules):
        skip("this JAX has no CUDA plugin")
    return platform == "gpu"


FINDS_GPU = {
    "torch": torch_finds_gpu,
    "triton": triton_finds_gpu,
    "cupy": cupy_finds_gpu,
    "jax": jax_finds_gpu,
}

if not FINDS_GPU[sys.argv[1]]():
    sys.exit(f"FAILED {sys.argv[1]} is installed for CUDA, and finds no GPU")
for module in sys.argv[2:]:
    installed(module)
