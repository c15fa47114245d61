"""A matrix product, since XLA autotunes those."""
import math
import time

import jax

from amounts import ELEMENTS

SIDE = math.isqrt(ELEMENTS) // 4
matrix = jax.numpy.ones((SIDE, SIDE))
multiply = jax.jit(lambda left, right: left @ right)


def launch():
    return multiply(matrix, matrix)


def seconds_of(work):
    start = time.perf_counter()
    work().block_until_ready()
    return time.perf_counter() - start
