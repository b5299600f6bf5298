import pytest
import torch
from torch import nn

from tomdemo.backends.half_weights import has_half_kernel
from tomdemo.backends.int8_weights import Int8Linear

pytestmark = pytest.mark.skipif(not has_half_kernel(), reason="needs an x86 CPU with no bf16")


def compute_row_errors(layer, inputs):
    expected = layer(inputs)
    return (Int8Linear(layer)(inputs) - expected).norm(dim=-1) / expected.norm(dim=-1)


@pytest.mark.parametrize("seed", range(4))
@torch.no_grad()
def test_error_is_small_with_outlier_channels_and_outlier_tokens(seed):
    torch.manual_seed(seed)
    inputs = torch.randn(2, 20, 512) * torch.logspace(-3, 3, 20)[:, None]
    inputs[..., torch.randint(512, (3,))] *= 100
    assert compute_row_errors(nn.Linear(512, 96, bias=bool(seed % 2)), inputs).max() < 0.04


@torch.no_grad()
def test_largest_levels_do_not_saturate():
    layer = nn.Linear(512, 8, bias=False)
    impulses = (torch.arange(512) % 32 == 0).float()  # Each is rotated to a constant block.
    layer.weight.copy_(impulses)
    assert compute_row_errors(layer, impulses[None]).max() < 1e-5


@torch.no_grad()
def test_token_result_is_independent_of_its_batch_and_zeros_give_the_bias():
    torch.manual_seed(0)
    layer = nn.Linear(512, 32)
    inputs = torch.cat([torch.randn(1, 512), 1000 * torch.randn(1, 512), torch.zeros(1, 512)])
    quantised_layer = Int8Linear(layer)
    outputs = quantised_layer(inputs)
    torch.testing.assert_close(outputs[:1], quantised_layer(inputs[:1]), atol=1e-3, rtol=0)
    torch.testing.assert_close(outputs[2], layer.bias)
