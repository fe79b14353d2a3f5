"""Plain PyTorch, a block of rows at a time so that intermediates stay in the cache, with channels first between."""

# EVOLVE-BLOCK-START
import torch
from torch.nn.functional import layer_norm

ROWS_IN_LOG2 = 10  # tune 5..14: pairs projected at a time
ROWS_OUT_LOG2 = 10  # tune 5..14: pairs finished at a time

MATRICES = ("left_proj", "right_proj", "left_gate", "right_gate", "out_gate")


def blocks(count, size):
    return (slice(start, start + size) for start in range(0, count, size))


def custom_kernel(data):
    x, mask, weights, config = data
    side, dim, hidden = x.shape[1], config["dim"], config["hidden_dim"]
    pairs, mask = x.reshape(-1, dim), mask.reshape(-1)
    stacked = torch.cat([weights[f"{name}.weight"] for name in MATRICES])

    sides, gates = x.new_empty(2 * hidden, len(pairs)), x.new_empty(hidden, len(pairs))
    for rows in blocks(len(pairs), 1 << ROWS_IN_LOG2):
        projected = stacked @ layer_norm(pairs[rows], (dim,), weights["norm.weight"], weights["norm.bias"]).T
        projected[2 * hidden :].sigmoid_()
        sides[:, rows] = projected[: 2 * hidden].mul_(projected[2 * hidden : 4 * hidden]).mul_(mask[rows])
        gates[:, rows] = projected[4 * hidden :]

    left, right = sides.view(2, -1, side, side)
    triangles = torch.bmm(left, right.mT).view(hidden, -1)

    result = torch.empty_like(pairs)
    for rows in blocks(len(pairs), 1 << ROWS_OUT_LOG2):
        update = layer_norm(triangles[:, rows].T, (hidden,), weights["to_out_norm.weight"], weights["to_out_norm.bias"])
        torch.mm(update.mul_(gates[:, rows].T), weights["to_out.weight"].T, out=result[rows])
    return result.view_as(x)


# EVOLVE-BLOCK-END
