"""A stand-in for a CUDA build of PyTorch; see standin_card.py."""
import contextlib
from types import SimpleNamespace as Module

import standin_card as card

__version__, version = "2.11.0+standin", Module(cuda="13.0", hip=None)
_C = Module(_cuda_getDeviceCount=lambda: int(card.init() == 0), _cuda_init=card.context)
float32 = "torch.float32"
started = False
streams = [Module(cuda_stream=0)]


def start():
    global started
    _C._cuda_init()
    started = True


class Tensor:
    dtype = float32

    def __init__(self, size):
        self.size = size

    def add_(self, other):
        card.launch(self.size, streams[-1].cuda_stream)
        return self

    def numel(self):
        return self.size

    def data_ptr(self):
        return 1 << 40


def zeros(size, *, device):
    assert device == "cuda"
    start()
    return Tensor(size)


class Event(card.Event):
    def __init__(self, enable_timing=False):
        assert enable_timing
        super().__init__()

    elapsed_time = card.Event.ms_until


class Stream:
    def __init__(self):
        start()
        self.cuda_stream = card.make_stream(non_blocking=True)


def current_stream():
    start()
    return streams[-1]


@contextlib.contextmanager
def stream(chosen):
    streams.append(chosen)
    try:
        yield
    finally:
        streams.pop()


cuda = Module(
    Event=Event,
    Stream=Stream,
    current_stream=current_stream,
    get_device_name=lambda: "Stand-in GPU",
    is_available=lambda: _C._cuda_getDeviceCount() > 0,
    is_initialized=lambda: started,
    stream=stream,
    synchronize=card.synchronise,
)
