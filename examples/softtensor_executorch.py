"""A pytest plugin that runs ExecuTorch's VGF tests on Softtensor; see docs/install.md.

Those tests look for Arm's emulation layers and for an `executor_runner` built from source. This runs each program
on the wheel's own runtime instead, on whatever driver the loader finds.
"""

import importlib
from typing import Any

import torch
from executorch.backends.arm.test import runner_utils
from executorch.runtime import Runtime

# The quantised kernels register themselves with the runtime, which is loaded by now.
importlib.import_module("executorch.kernels.quantized")


def run(program: Any, inputs: tuple[Any, ...], *_: object, **__: object) -> tuple[torch.Tensor, ...]:
    loaded = Runtime.get().load_program(program.buffer)
    return tuple(output.clone() for output in loaded.load_method("forward").execute(list(inputs)))


runner_utils.run_vkml_emulation_layer = run
runner_utils.vkml_emulation_layer_installed = lambda: True
runner_utils.get_elf_path = lambda *_, **__: __file__
