"""One code path to check."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Check:
    """`run` returns the tensors that are compared with the reference's. Each call must return the same values."""

    path: str
    run: Callable[[], list[Tensor]]
    has_gradient: bool = False
    is_int8: bool = False

    def get_tolerance(self, dtype: torch.dtype) -> float:
        """Return the largest relative error that rounding explains. A backward pass approximately doubles it."""
        if self.is_int8:
            return 0.03
        tolerance = 0.01 if dtype == torch.float32 else 0.1
        return 2 * tolerance if self.has_gradient else tolerance
