"""PyTorch tensors, on any device and with or without gradients."""

import torch

from ..._types import Array

_IN_NUMPY = (torch.float16, torch.float32, torch.float64)


def backing(tensor: torch.Tensor, name: str) -> Array:
    """The tensor's own memory if it is on the host, and of a type that NumPy has."""
    if tensor.is_meta or tensor.is_nested or tensor.layout != torch.strided:
        raise TypeError(f"{name} must be a dense tensor with data. A sparse one has to_dense().")
    if tensor.is_floating_point() and tensor.dtype not in _IN_NUMPY:
        tensor = tensor.detach().cpu().float()  # A float32 holds every bfloat16 and float8 exactly.
    return tensor.numpy(force=True)


read = backing
