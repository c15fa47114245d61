import cupy

from amounts import ELEMENTS

values = cupy.zeros(ELEMENTS, dtype=cupy.float32)


def launch():
    cupy.add(values, 1, out=values)


def seconds_of(work):
    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    start.record()
    work()
    end.record()
    end.synchronize()
    return cupy.cuda.get_elapsed_time(start, end) / 1e3
