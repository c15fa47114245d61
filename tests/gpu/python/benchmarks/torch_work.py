import torch

from amounts import ELEMENTS

values = torch.zeros(ELEMENTS, device="cuda")


def launch():
    values.add_(1)


def seconds_of(work):
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1e3
