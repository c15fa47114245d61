"""A stand-in for CuPy; see standin_card.py."""
from types import SimpleNamespace as Module

import standin_card as card
from cupy_backends.cuda.api import runtime

__version__ = "14.0.0+standin"
float32 = "float32"
cuda = Module(runtime=runtime, Event=card.Event, get_elapsed_time=card.Event.ms_until)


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
    card.launch(out.size)
    return out
