"""A stand-in for JAX's CUDA plugin. Like it, it registers nothing if CUDA does not start."""
import standin_card as card
from jax._src import xla_bridge


def initialize():
    if card.init() == 0:
        xla_bridge._backends["cuda"] = xla_bridge.Client("gpu")
