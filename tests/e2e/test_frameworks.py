"""How the pytest plugin waits for each framework, and notices one that has no GPU."""
import pytest

from frameworks import REAL_PYTHON, failures, run_plugin, with_real_frameworks
from support import BUILD, FIRST_GPU

REAL_DRIVER = BUILD / "libcuda/cuda-compat"


def test_any_library_is_waited_for_through_libcuda(tmp_path, standin_gpu):
    tests = """
        import ctypes, os, time, pytest
        import standin_card as card
        pytestmark = pytest.mark.benchmark(timer=time.perf_counter, max_time=1e-7, min_time=1e-9)

        def current_context():
            context = ctypes.c_void_p()
            card.driver().cuCtxGetCurrent(ctypes.byref(context))
            return context.value

        def test_no_driver_is_loaded(benchmark):
            benchmark.pedantic(int)
            assert "libcuda" not in open("/proc/self/maps").read()

        def test_no_context_is_made(benchmark, monkeypatch):
            monkeypatch.setenv("STANDIN_CUDA_CREATE", "2")
            assert card.init() == 0
            benchmark.pedantic(int)

        def test_work(benchmark):
            benchmark(card.launch, 1e9)
            assert current_context() is None

        def test_fault(benchmark, monkeypatch):
            benchmark.pedantic(monkeypatch.setenv, ("STANDIN_CUDA_SYNCHRONIZE", "700"))

        def test_the_context_is_left_as_it_was(benchmark):
            assert current_context() is None
            card.driver().cuCtxPushCurrent_v2(card.context())
            benchmark.pedantic(int)
            assert current_context() == card.context().value
            assert [card.driver().cuDevicePrimaryCtxRelease_v2(0) for _ in "12"] == [0, 201]
    """
    rows, _ = run_plugin(tmp_path, {"test_a.py": tests})
    assert len(rows) == 5 and list(failures(rows)) == ["test_fault"]
    assert "CUDA error 700 in cuCtxSynchronize" in rows["test_fault"]["reason"]
    assert rows["test_work"]["samples"] == pytest.approx([2.6051e6] * 12, rel=1e-4)


def test_a_driver_that_the_timed_call_loads_is_waited_for(tmp_path, standin_gpu):
    tests = """
        import time, pytest, standin_card as card
        @pytest.mark.benchmark(timer=time.perf_counter)
        def test_work(benchmark):
            benchmark.pedantic(card.launch, (1e9,))
    """
    rows, _ = run_plugin(tmp_path, {"test_a.py": tests})
    assert rows["test_work"]["samples"] == pytest.approx([2.6051e6], rel=1e-4)


@pytest.mark.only_with_all
@pytest.mark.skipif(not REAL_DRIVER.exists(), reason="needs libcuda from tests/run.sh --all")
def test_the_real_libcuda_is_not_started(tmp_path):
    tests = """
        import ctypes, inspect, re, kernelpace_pytest
        cuda = kernelpace_pytest.driver.journal.cuda
        driver = ctypes.CDLL("libcuda.so.1")

        def test_before_its_start(benchmark):
            benchmark(int)
            assert cuda.library
            assert driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) == 3

        def test_after_it_found_no_gpu(benchmark):
            assert driver.cuInit(0) != 0
            benchmark(int)

        def test_it_has_each_function(benchmark):
            names = re.findall(r"cu[A-Z]\\w+", inspect.getsource(type(cuda)))
            assert len(names) > 6 and all(hasattr(driver, name) for name in names)
            cuda.call("cuCtxSynchronize")
    """
    # As root it makes /dev/nvidiactl, so it gets a /dev of its own.
    python = ("bwrap", "--dev-bind", "/", "/", "--dev", "/dev", "/usr/bin/python3")
    rows, _ = run_plugin(tmp_path, {"test_a.py": tests}, python, LD_LIBRARY_PATH=str(REAL_DRIVER))
    assert len(rows) == 3 and list(failures(rows)) == ["test_it_has_each_function"]
    assert "in cuCtxSynchronize: initialization error" in str(failures(rows))


@with_real_frameworks
def test_the_real_jax_is_waited_for(tmp_path):
    tests = """
        import jax, pytest, kernelpace_harness.waiting
        from jax._src import xla_bridge
        ended, results = [], []

        def test_it_is_not_started(benchmark):
            benchmark(int)
            assert not xla_bridge.backends_are_initialized()

        @pytest.mark.benchmark(timer=lambda: sum(result.is_ready() for result in results))
        def test_a_dropped_result(benchmark, monkeypatch):
            # The test keeps it, to see when it is ready, and hides it from the plugin.
            monkeypatch.setattr(kernelpace_harness.waiting, "wait_for_jax_arrays", lambda: False)
            matrix = jax.numpy.ones((1000, 1000))
            benchmark.pedantic(lambda: results.append(matrix @ matrix), rounds=2)

        def test_deleted_and_donated_arrays(benchmark):
            step = jax.jit(lambda x: x + 1, donate_argnums=0)
            arrays = [jax.numpy.ones(1000)]
            def work():
                arrays.append(arrays[-1].addressable_shards[0].data)
                arrays.append(step(arrays[-2]))
                arrays.insert(0, arrays[-1] * 2)
                arrays[0].delete()
            benchmark.pedantic(work, rounds=3)
            assert arrays[-3].is_deleted()

        calls = 0
        @pytest.mark.benchmark(timer=lambda: calls)
        def test_the_search_is_not_timed(benchmark, monkeypatch):
            array = jax.numpy.ones(1).block_until_ready()
            def is_ready(array):
                global calls
                calls += 1
                return True
            monkeypatch.setattr(type(array), "is_ready", is_ready)
            benchmark.pedantic(int, rounds=2)
            assert calls >= 4

        @pytest.mark.benchmark(timer=lambda: len(ended))
        def test_an_array_that_is_not_ready(benchmark, monkeypatch):
            array, late = jax.numpy.ones(1), []
            def block(self):
                if late and self is array:
                    ended.append(late.pop())
            monkeypatch.setattr(type(array), "is_ready", lambda self: not late)
            monkeypatch.setattr(type(array), "block_until_ready", block)
            benchmark.pedantic(late.append, (1,), rounds=2)
    """
    rows, environment = run_plugin(tmp_path, {"test_a.py": tests}, [REAL_PYTHON], path="")
    assert len(rows) == 5 and failures(rows) == {}
    assert rows["test_a_dropped_result"]["samples"] == [1e9, 1e9]
    assert rows["test_the_search_is_not_timed"]["samples"] == [0, 0]
    assert rows["test_an_array_that_is_not_ready"]["samples"] == [1e9, 1e9]
    assert "lib.jax" in environment and "cuda.unusable" not in environment


@with_real_frameworks
def test_the_real_jax_falls_back_from_a_cuda_plugin_that_does_not_start(tmp_path):
    plugins = tmp_path / "site/jax_plugins"
    plugins.mkdir(parents=True)
    (plugins / "xla_cuda13.py").write_text("def initialize():\n    raise RuntimeError('old')\n")
    tests = "import jax\ndef test_a(benchmark):\n    benchmark(jax.devices)\n"
    rows, environment = run_plugin(tmp_path, {"test_a.py": tests}, [REAL_PYTHON], plugins.parent)
    assert rows["test_a"]["status"] == "ok"
    assert environment["cuda.unusable"] == "JAX found no GPU: its CUDA plugin did not start"


TORCH_LOOKS = "import torch; torch.cuda.is_available()"
TORCH_TRIES = "import torch\nwith suppress(RuntimeError): torch.zeros(1, device='cuda')"
JAX_ON_CPU = "import jax; jax.config.jax_platforms = 'cpu'; jax.default_backend()"


@pytest.mark.parametrize(
    "code, visible, reason",
    [
        (TORCH_LOOKS, FIRST_GPU, "PyTorch 2.11.0+standin, built for CUDA 13.0, found no GPU"),
        (TORCH_TRIES, FIRST_GPU, "found no GPU: No CUDA GPUs are available"),
        ("import cupy; cupy.is_available()", FIRST_GPU, "CuPy found no GPU: CUDA error 35"),
        ("import jax; jax.default_backend()", FIRST_GPU, "JAX found no GPU"),
        (f"import cupy, jax, torch; {JAX_ON_CPU}", FIRST_GPU, None),
        (TORCH_LOOKS, "", None),
    ],
)
def test_a_cuda_build_that_looked_for_a_gpu_and_found_none_is_reported(
    tmp_path, standin_gpu, code, visible, reason
):
    files = {
        "test_a.py": "import pytest\npytest.skip('no GPU', allow_module_level=True)",
        "conftest.py": f"from contextlib import suppress\n{code}",
    }
    _, environment = run_plugin(
        tmp_path, files, STANDIN_CUDA_INIT="35", CUDA_VISIBLE_DEVICES=visible
    )
    assert reason in environment["cuda.unusable"] if reason else "cuda.unusable" not in environment
