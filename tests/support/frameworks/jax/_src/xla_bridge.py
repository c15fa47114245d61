import importlib
from collections import namedtuple

Device = namedtuple("Device", "platform")
_backends, _backend_errors = {}, {}


class Client:
    def __init__(self, platform):
        self.platform = platform

    def local_devices(self):
        return [Device(self.platform)]

    def live_arrays(self):
        return []


def get_backend():
    if not _backends:
        _backends["cpu"] = Client("cpu")
        importlib.import_module("jax_plugins.xla_cuda13").initialize()
    return _backends.get("cuda", _backends["cpu"])
