"""Python imports this as it starts, which brings the harness into a script of `tool: python`."""
import importlib
import os
import sys


def start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    ours = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)  # The one that this hides.
    except ImportError as error:
        sys.modules[__name__] = ours
        if error.name != __name__:
            raise
    # The script takes the order out of its environment, so the processes that it starts are free.
    if "KERNELPACE_ORDER" in os.environ:
        sys.path.append(os.path.dirname(here))
        importlib.import_module("kernelpace_harness.script").start()


start()
