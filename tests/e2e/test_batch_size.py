"""How the Python harness sizes a batch, on a scripted clock."""
import pytest

from support import TOP


@pytest.fixture
def batch_for(monkeypatch):
    monkeypatch.syspath_prepend(TOP / "harness/python")
    from kernelpace_harness.sampling import Sampler, Workload
    from kernelpace_harness.waiting import CudaDriver

    def size(call_s, interrupted_call=None):
        spent = []

        def call():
            spent.append(call_s + 0.004 * (len(spent) == interrupted_call))

        sampler = Sampler(Workload(call, timer=lambda: sum(spent)), "wall_time", CudaDriver())
        sampler.warm_up(is_traced=False)
        return sampler.plan().batch

    return size


@pytest.mark.parametrize("interrupted_call", [None, 0, 1, 2, 50, 150])
def test_an_interruption_does_not_shorten_the_batch(batch_for, interrupted_call):
    """In a short batch, the timer's own cost would hide a part of any change."""
    assert batch_for(0.9e-6, interrupted_call) == 556


def test_a_call_that_fills_a_batch_is_timed_alone(batch_for):
    assert batch_for(0.001) == 1
