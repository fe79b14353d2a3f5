"""Each operator's inputs and reference. The judge and the runner each make the inputs from the case's seed."""

import math
from typing import Any

import torch
from torch.nn.functional import layer_norm, linear

from benchmarks.kernels.cases import HIDDEN, Case

PROBED = 16_384
"""How many elements of a timed call's output are checked."""


def generate(operator: str, case: Case, device: str) -> Any:
    rng = None if device == "meta" else torch.Generator(device).manual_seed(case.seed)

    def normal(*shape: int) -> torch.Tensor:
        return torch.randn(shape, generator=rng, device=device)

    if operator == "vecadd":
        return normal(case.side, case.side).half(), normal(case.side, case.side).half()
    pairs = (case.batch, case.side, case.side)
    dim = case.dim
    if case.cauchy:
        x = torch.rand(*pairs, dim, generator=rng, device=device).sub_(0.5).mul_(math.pi).tan_().mul_(2)
    else:
        x = normal(*pairs, dim)
    mask = (normal(*pairs) > 0).float() if case.masked else torch.ones(pairs, device=device)
    weights = {"to_out.weight": normal(dim, HIDDEN) / math.sqrt(dim)}
    for name, size in (("norm", dim), ("to_out_norm", HIDDEN)):
        weights |= {f"{name}.weight": normal(size), f"{name}.bias": normal(size)}
    for name in ("left_proj", "right_proj", "left_gate", "right_gate", "out_gate"):
        weights[f"{name}.weight"] = normal(HIDDEN, dim) / math.sqrt(HIDDEN)
    return x, mask, weights, {"dim": dim, "hidden_dim": HIDDEN}


def reference(operator: str, data: Any) -> torch.Tensor:
    """Returns the correct output. TriMul's is computed in float32, as the judge's process never turns TF32 on."""
    if operator == "vecadd":
        return data[0] + data[1]
    x, mask, weights, _ = data

    def normalised(values: torch.Tensor, name: str) -> torch.Tensor:
        return layer_norm(values, values.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"])

    def applied(name: str, values: torch.Tensor) -> torch.Tensor:
        return linear(values, weights[f"{name}.weight"])

    z = normalised(x, "norm")
    left, right = (
        applied(f"{side}_proj", z) * mask[..., None] * applied(f"{side}_gate", z).sigmoid()
        for side in ("left", "right")
    )
    triangles = torch.einsum("nikh,njkh->nijh", left, right)
    return applied("to_out", normalised(triangles, "to_out_norm") * applied("out_gate", z).sigmoid())


def describe(tensor: torch.Tensor) -> str:
    return f"{tensor.dtype} {list(tensor.shape)} on {tensor.device.type}"


def probe(tensor: torch.Tensor, seed: int) -> torch.Tensor:
    """Returns `PROBED` elements of a tensor, at places that the seed chooses."""
    places = torch.randint(tensor.numel(), (PROBED,), generator=torch.Generator().manual_seed(seed))
    return tensor.take(places.to(tensor.device))
