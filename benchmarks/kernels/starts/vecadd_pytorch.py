"""PyTorch's own addition, which is also what speed is measured against."""

import torch

# EVOLVE-BLOCK-START
IN_PLACE = 0  # tune 0..1: write over the first matrix


def custom_kernel(data):
    a, b = data
    return torch.add(a, b, out=a if IN_PLACE else None)


# EVOLVE-BLOCK-END
