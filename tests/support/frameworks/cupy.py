"""A stand-in for CuPy; see standin_card.py."""
from types import SimpleNamespace as Module

import standin_card as card
from cupy_backends.cuda.api import runtime

__version__ = "14.0.0+standin"
float32 = "float32"
streams = [Module(ptr=0)]


class Stream:
    def __init__(self, non_blocking=False):
        self.ptr = card.make_stream(non_blocking)

    def __enter__(self):
        streams.append(self)
        return self

    def __exit__(self, *error):
        streams.pop()


cuda = Module(
    Event=card.Event,
    Stream=Stream,
    get_current_stream=lambda: streams[-1],
    get_elapsed_time=card.Event.ms_until,
    runtime=runtime,
)


def is_available():
    try:
        return runtime.getDeviceCount() > 0
    except runtime.CUDARuntimeError:
        return False


def zeros(shape, dtype):
    runtime.getDeviceCount()
    card.context()
    return Module(size=shape)


def add(left, right, out):
    card.launch(out.size, streams[-1].ptr)
    return out
