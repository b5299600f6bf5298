"""A torch device that computes on the CPU and enforces an accelerator's rules, so that misplaced tensors raise.

As on CUDA, an operator cannot mix devices, apart from copies, CPU indices and CPU scalars, and a tensor has no NumPy
view. As on MPS, there is no float64. It says nothing about an accelerator's kernels, memory or speed.

As a pytest plugin (`-p tests.simulated_device`), it makes this the device that every model is loaded on. Registering
a backend cannot be undone, so it needs a process of its own.
"""

from functools import partial

import peft
import torch
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from tomdemo.backends import devices

_setup_privateuseone_for_python_backend("simulated")
torch.simulated.get_amp_supported_dtype = lambda: [torch.bfloat16]
DEVICE = torch.device("simulated", 0)
aten = torch.ops.aten
INDEXING_OPERATORS = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class DeviceTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        if values.dtype == torch.float64:
            raise TypeError("The simulated device has no float64.")
        with torch.inference_mode(values.is_inference()):
            tensor = cls._make_wrapper_subclass(
                cls, values.shape, values.stride(), values.storage_offset(), dtype=values.dtype, device=DEVICE
            )
        tensor.cpu_values = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        result = operator.decompose(*args, **(kwargs or {}))
        return run_operator(operator, *args, **(kwargs or {})) if result is NotImplemented else result

    @property
    def data(self):
        return self.detach()

    @data.setter
    def data(self, tensor):
        torch.Tensor.data.__set__(self, tensor)
        self.cpu_values = tensor.cpu_values

    def __deepcopy__(self, memo):
        copy = self.detach().clone()
        return torch.nn.Parameter(copy, self.requires_grad) if isinstance(self, torch.nn.Parameter) else copy

    def __repr__(self):
        return f"DeviceTensor({self.cpu_values})"

    def untyped_storage(self):
        return self.cpu_values.untyped_storage()

    def data_ptr(self):
        return self.cpu_values.data_ptr()

    def tolist(self):
        return self.cpu_values.tolist()


def check_devices(operator, args, kwargs):
    if operator is aten.copy_.default:
        return
    operands = [args, kwargs]
    if operator.overloadpacket in INDEXING_OPERATORS and isinstance(args[0], DeviceTensor):
        operands = [args[0], *args[2:]]
    tensors = [leaf for leaf in tree_leaves(operands) if isinstance(leaf, torch.Tensor)]
    cpu_tensors = [tensor for tensor in tensors if not isinstance(tensor, DeviceTensor)]
    is_cpu_mutated = operator._schema.is_mutable and args and not isinstance(args[0], DeviceTensor)
    if any(tensor.dim() for tensor in cpu_tensors) or (cpu_tensors and is_cpu_mutated):
        raise RuntimeError(f"{operator} got tensors on both {DEVICE} and the CPU.")


def run_operator(operator, *args, **kwargs):
    target = kwargs.get("device")
    if target is None:
        check_devices(operator, args, kwargs)
    else:
        kwargs["device"] = torch.device("cpu")
    cpu_args, cpu_kwargs = tree_map_only(DeviceTensor, lambda tensor: tensor.cpu_values, (args, kwargs))
    result = operator(*cpu_args, **cpu_kwargs)
    if target is not None and target.type == "cpu":
        return result
    if "out" in kwargs:
        return kwargs["out"]
    if operator._schema.is_mutable and isinstance(result, torch.Tensor):
        return args[0]
    return tree_map_only(torch.Tensor, DeviceTensor, result)


library = torch.library.Library("_", "IMPL")
library.fallback(run_operator, "PrivateUse1")
aten_library = torch.library.Library("aten", "IMPL")
# `torch.tensor` reads and copies with `__torch_dispatch__` disabled, and the generic `arange` resizes an empty tensor.
for overload in (
    *(aten.copy_.default, aten._local_scalar_dense.default),
    *(aten.arange.default, aten.arange.start, aten.arange.start_step),
):
    aten_library.impl(overload, partial(run_operator, overload), "PrivateUse1")
torch.autograd.set_multithreading_enabled(False)
devices.select_device = lambda: (DEVICE, torch.float32)
peft.peft_model.infer_device = lambda: "cpu"  # safetensors refuses a device name that it does not know.
