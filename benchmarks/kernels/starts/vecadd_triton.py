"""One program for each block of elements."""

# EVOLVE-BLOCK-START
import torch
import triton
import triton.language as tl

BLOCK_LOG2 = 12  # tune 8..14
WARPS_LOG2 = 3  # tune 0..4


@triton.jit
def add(a, b, total, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < count
    tl.store(total + at, tl.load(a + at, inside) + tl.load(b + at, inside), inside)


def custom_kernel(data):
    a, b = data
    total, block = torch.empty_like(a), 1 << BLOCK_LOG2
    add[(triton.cdiv(a.numel(), block),)](a, b, total, a.numel(), block, num_warps=1 << WARPS_LOG2)
    return total


# EVOLVE-BLOCK-END
