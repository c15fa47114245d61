"""The C references, called on torch tensors."""
import ctypes
import itertools
import os
import struct

import torch


class Tensor(ctypes.Structure):
    _fields_ = [("values", ctypes.c_void_p)] + [
        (name, ctypes.c_int) for name in ("count", "channels", "height", "width")
    ]


SHIM = ctypes.CDLL(os.environ["KERNELS_KORNIA_SHIM"])
SHIM.shim_name.restype = ctypes.c_char_p
SHIM.shim_parameter_bytes.restype = ctypes.c_size_t
SHIM.shim_output_shape.restype = Tensor
NAMES = [name.decode() for name in itertools.takewhile(bool, map(SHIM.shim_name, range(256)))]
CALLED = set()


class Operation:
    """`layout` is the struct module's format of one image's parameters, such as "2fi"."""

    def __init__(self, name, layout=""):
        self.name, self.index, self.layout = name, NAMES.index(name), struct.Struct(layout)
        assert self.layout.size == SHIM.shim_parameter_bytes(self.index), name

    def draw(self, images, seed=1):
        """The parameters that a benchmark would draw: a tuple for each image."""
        size = self.layout.size
        packed = ctypes.create_string_buffer(size * len(images) + 1)
        SHIM.shim_draw(self.index, packed, ctypes.c_uint64(seed), Tensor(None, *images.shape))
        return [self.layout.unpack_from(packed, i * size) for i in range(len(images))]

    def __call__(self, images, parameters=()):
        CALLED.add(self.name)
        images = images.float().contiguous()
        packed = b"".join(self.layout.pack(*one) for one in parameters)
        assert len(packed) == self.layout.size * len(images)
        given = Tensor(images.data_ptr(), *images.shape)
        shape = SHIM.shim_output_shape(self.index, given)
        out = torch.full((shape.count, shape.channels, shape.height, shape.width), torch.nan)
        SHIM.shim_reference(self.index, Tensor(out.data_ptr(), *out.shape), given, packed)
        return out


def noise(*shape, seed=1):
    """Black and white are common, since operations treat them apart."""
    values = torch.rand(shape, generator=torch.Generator().manual_seed(seed))
    return (1.2 * values - 0.1).clamp(0, 1)


def assert_near(ours, theirs, tolerance):
    torch.testing.assert_close(ours.double(), theirs.double(), atol=tolerance, rtol=0)
