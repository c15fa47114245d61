"""Clearing the L2 cache.

Overwriting a buffer of the cache's size evicts the benchmark's data, but leaves dirty lines, which
the timed work would have to write back. Reading a second such buffer evicts those."""
from __future__ import annotations

from ctypes import byref, c_int, c_size_t, c_ubyte, c_uint64

from .cuda_context import DEFAULT_STREAM, Context

ATTRIBUTE_L2_CACHE_SIZE = 38
WORD_BYTES = 8


class CacheFiller:
    def __init__(self, context: Context) -> None:
        size = c_int()
        context.cuda.call(
            "cuDeviceGetAttribute", byref(size), ATTRIBUTE_L2_CACHE_SIZE, context.device
        )
        self.context, self.size = context, size.value
        with context.current():
            self.written = context.allocate(2 * self.size)
            self.read = self.written + self.size
            self.zero(self.read)

    def zero(self, address: int) -> None:
        self.context.cuda.call(
            "cuMemsetD8Async", c_uint64(address), c_ubyte(0), c_size_t(self.size), DEFAULT_STREAM
        )

    def clear_cache(self) -> None:
        """Leaves the context idle."""
        words = self.size // WORD_BYTES
        with self.context.current():
            self.context.wait()  # Work still running on another stream would fill it again.
            self.zero(self.written)
            self.context.launch("read", DEFAULT_STREAM, self.read, words, threads=words)
            self.context.wait()
