"""Importing this gives the real Triton the stand-in card, as an sm_90. Triton's compiler, caches,
autotuner and do_bench are its own. A kernel's second argument is its count of elements."""
from types import SimpleNamespace as Module

import standin_card as card
import torch
import triton.testing
from triton.backends.compiler import GPUTarget


def launch(x, y, z, stream, function, metadata, launch_metadata, on_enter, on_exit, *args):
    card.launch(args[1])


triton.runtime.driver.set_active(
    Module(
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 0,
        get_device_interface=lambda: torch.cuda,
        get_benchmarker=lambda: triton.testing.do_bench,
        get_empty_cache_for_benchmark=lambda: None,
        clear_cache=lambda cache: None,
        launcher_cls=lambda source, metadata: launch,
        utils=Module(
            get_device_properties=lambda device: {"max_shared_mem": 232448},
            load_binary=lambda name, cubin, shared, device: (1, 1, 32, 0, 1024),
        ),
    )
)
