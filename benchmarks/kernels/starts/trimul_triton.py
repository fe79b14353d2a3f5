"""TriMul as two fused Triton kernels around one batched product, with fp16 operands and fp32 accumulation.

`project` reads a tile of x once, normalises it and keeps it on chip while all five projections stream past it.
Its results are channel-major, [channel, batch, i, k], so cuBLAS contracts them as they lie. `finish` normalises and
gates the product and turns it back to row-major inside the output projection. `pack` casts the weights beforehand.
"""

# EVOLVE-BLOCK-START
import functools

import torch
import triton
import triton.language as tl

NARROW_ROWS_LOG2 = 7  # tune 6..8: rows per projection tile, dim 128
NARROW_COLS_LOG2 = 6  # tune 5..7: weight columns per step, dim 128
NARROW_WARPS_LOG2 = 3  # tune 2..3: projection warps, dim 128
NARROW_STAGES = 3  # tune 2..4: weight tiles in flight, dim 128
WIDE_ROWS_LOG2 = 7  # tune 6..7: rows per projection tile, dims 256 and 384
WIDE_COLS_LOG2 = 6  # tune 4..6: weight columns per step, dims 256 and 384
WIDE_STAGES = 3  # tune 2..4: weight tiles in flight, dims 256 and 384
FINISH_ROWS_LOG2 = 7  # tune 5..7: rows per output tile
FINISH_COLS_LOG2 = 6  # tune 5..7: output columns per step
FINISH_WARPS_LOG2 = 3  # tune 2..3: output warps
FINISH_STAGES = 3  # tune 1..3: output weight tiles in flight

EPSILON = tl.constexpr(1e-5)
MINUS_LOG2_E = tl.constexpr(-1.4426950408889634)
SHRINK = tl.constexpr(0.25)  # on both factors, to keep a sum of 1024 products inside the range of fp16


@triton.jit
def pack(
    left, left_gate, right, right_gate, out_gate, to_out, scale, shift, packed,
    DIM: tl.constexpr, PADDED: tl.constexpr, HIDDEN: tl.constexpr,
):  # fmt: skip
    """Five projections with the norm's scale folded in, then to_out, then the biases that the norm's shift gives."""
    line = tl.program_id(0)
    col = tl.arange(0, PADDED)
    inside = col < DIM
    if line >= 5 * HIDDEN:
        tl.store(packed + line * DIM + col, tl.load(to_out + line % HIDDEN * DIM + col, inside), inside)
    else:
        col_read = col // 16 * 16 + col % 8 // 2 * 4 + col % 16 // 8 * 2 + col % 2  # the order of to_operand
        source = line // 2 % HIDDEN * DIM + col_read
        if line >= 4 * HIDDEN:
            weights = tl.load(out_gate + line % HIDDEN * DIM + col_read, inside, 0.0) * MINUS_LOG2_E
        elif line % 2 == 1:  # values and gates alternate, so that one thread ends up holding both
            weights = tl.load((left_gate if line < 2 * HIDDEN else right_gate) + source, inside, 0.0) * MINUS_LOG2_E
        else:
            weights = tl.load((left if line < 2 * HIDDEN else right) + source, inside, 0.0) * SHRINK
        tl.store(packed + line * DIM + col, weights * tl.load(scale + col_read, inside, 0.0), inside)
        tl.store(packed + 6 * HIDDEN * DIM + line, tl.sum(weights * tl.load(shift + col_read, inside, 0.0)))


@triton.jit
def sigmoid(exponent):
    """1 / (1 + 2**exponent); a squared rsqrt takes fewer instructions than a division."""
    root = tl.rsqrt(1.0 + tl.exp2(exponent))
    return root * root


@triton.jit
def load_strips(x, DIM: tl.constexpr, WIDTH: tl.constexpr, ROWS: tl.constexpr):
    """A tile as [strip, row, 16 columns], with rows dealt to threads as the tensor cores want them."""
    line = tl.arange(0, WIDTH // 16 * ROWS)[:, None]
    row = line % (ROWS // 2) // 8 * 16 + line % ROWS // (ROWS // 2) * 8 + line % 8
    tile = tl.load(x + row * DIM + line // ROWS * 16 + tl.arange(0, 16))
    return tl.reshape(tile, (WIDTH // 16, ROWS, 16))


@triton.jit
def to_operand(strips, WIDTH: tl.constexpr, ROWS: tl.constexpr):
    """[row, column], with the columns of each strip reordered so that no value has to leave its thread."""
    pieces = tl.reshape(strips.to(tl.float16), (WIDTH // 16, 2, ROWS // 16, 8, 4, 2, 2))
    return tl.reshape(tl.permute(pieces, (2, 1, 3, 0, 5, 4, 6)), (ROWS, WIDTH))


@triton.jit
def project(
    x, mask, packed, planes, row_count,
    DIM: tl.constexpr, HEAD: tl.constexpr, HIDDEN: tl.constexpr, ROWS: tl.constexpr, COLS: tl.constexpr,
):  # fmt: skip
    TAIL: tl.constexpr = DIM - HEAD  # tile sides must be powers of two, and every dim is a sum of two
    first_row = tl.program_id(0).to(tl.int64) * ROWS
    row = tl.arange(0, ROWS)
    keep = tl.load(mask + first_row + row).to(tl.float32)[:, None]
    head = load_strips(x + first_row * DIM, DIM, HEAD, ROWS)
    tail = load_strips(x + first_row * DIM + HEAD, DIM, TAIL, ROWS)
    mean = tl.sum(tl.sum(head, 0) + tl.sum(tail, 0), 1)[None, :, None] * (1.0 / DIM)
    head -= mean
    tail -= mean
    variance = tl.sum(tl.sum(head * head, 0) + tl.sum(tail * tail, 0), 1)[None, :, None] * (1.0 / DIM)
    inverse_deviation = tl.rsqrt(variance + EPSILON)
    head = to_operand(head * inverse_deviation, HEAD, ROWS)
    tail = to_operand(tail * inverse_deviation, TAIL, ROWS)

    col = tl.arange(0, COLS)[None, :]
    head_offsets = col * DIM + tl.arange(0, HEAD)[:, None]
    tail_offsets = col * DIM + tl.arange(HEAD, DIM)[:, None]
    offsets = tl.arange(0, COLS // 2)[None, :] * row_count + row[:, None]
    for start in range(0, 5 * HIDDEN, COLS):
        head_weights = tl.load(packed + start * DIM + head_offsets)
        tail_weights = tl.load(packed + start * DIM + tail_offsets)
        bias = tl.load(packed + 6 * HIDDEN * DIM + start + col).to(tl.float32)
        result = tl.dot(tail, tail_weights, tl.dot(head, head_weights)) + bias
        if start < 4 * HIDDEN:
            value, gate = tl.split(tl.reshape(result, (ROWS, COLS // 2, 2)))
            tl.store(planes + (first_row + start // 2 * row_count) + offsets, value * keep * sigmoid(gate))
        else:
            tl.store(planes + (first_row + (start - 2 * HIDDEN) * row_count) + (col * row_count + row[:, None]), result)


@triton.jit
def finish(
    product, gates, scale, shift, packed, out, row_count,
    DIM: tl.constexpr, HIDDEN: tl.constexpr, ROWS: tl.constexpr, COLS: tl.constexpr,
):  # fmt: skip
    first_row = tl.program_id(0).to(tl.int64) * ROWS
    row = tl.arange(0, ROWS)[:, None]
    channel = tl.arange(0, HIDDEN)
    offsets = channel[None, :] * row_count + row
    tile = tl.load(product + first_row + offsets).to(tl.float32)
    gate = tl.load(gates + first_row + offsets).to(tl.float32)
    tile -= tl.sum(tile, 1)[:, None] * (1.0 / HIDDEN)
    tile *= tl.rsqrt(tl.sum(tile * tile, 1)[:, None] * (1.0 / HIDDEN) + EPSILON * SHRINK * SHRINK * SHRINK * SHRINK)
    tile = tile * tl.load(scale + channel)[None, :] + tl.load(shift + channel)[None, :]
    gated = (tile * sigmoid(gate)).to(tl.float16)
    col = tl.arange(0, COLS)[None, :]
    for start in range(0, DIM, COLS):
        weights = tl.load(packed + (5 * DIM + start) * HIDDEN + (col * HIDDEN + channel[:, None]))
        tl.store(out + (first_row * DIM + start) + (row * DIM + col), tl.dot(gated, weights))


@functools.cache
def shared_bytes() -> int:
    driver = triton.runtime.driver.active
    return driver.utils.get_device_properties(driver.get_current_device())["max_shared_mem"]


def projection_tiling(dim: int) -> tuple[int, int, int, int]:
    """Rows, columns, warps and stages."""
    if dim <= 128:
        return 1 << NARROW_ROWS_LOG2, 1 << NARROW_COLS_LOG2, 1 << NARROW_WARPS_LOG2, NARROW_STAGES
    if dim <= 384:  # 16 rows of fp32 fill a warp's registers
        cols = 1 << WIDE_COLS_LOG2
        while 2 * dim * cols * WIDE_STAGES > 0.8 * shared_bytes():  # the weight tiles in flight, in fp16
            cols //= 2
        return 1 << WIDE_ROWS_LOG2, cols, 1 << (WIDE_ROWS_LOG2 - 4), WIDE_STAGES
    return 32, 32, 8, 2


def custom_kernel(data: tuple[torch.Tensor, torch.Tensor, dict[str, torch.Tensor], dict[str, int]]) -> torch.Tensor:
    x, mask, weights, config = data
    batch, length, _, dim = x.shape
    hidden = config["hidden_dim"]
    row_count = batch * length * length
    head = 1 << ((dim - 1).bit_length() - 1)

    packed = torch.empty(6 * hidden * dim + 5 * hidden, dtype=torch.float16, device=x.device)
    pack[(6 * hidden,)](
        weights["left_proj.weight"], weights["left_gate.weight"], weights["right_proj.weight"],
        weights["right_gate.weight"], weights["out_gate.weight"], weights["to_out.weight"],
        weights["norm.weight"], weights["norm.bias"], packed, dim, 2 * head, hidden,
    )  # fmt: skip

    planes = torch.empty((3, hidden * batch, length, length), dtype=torch.float16, device=x.device)
    rows, cols, warps, stages = projection_tiling(dim)
    project[(row_count // rows,)](
        x.contiguous(), mask.contiguous(), packed, planes, row_count,
        dim, head, hidden, rows, cols, num_warps=warps, num_stages=stages,
    )  # fmt: skip

    left, right, gates = planes.unbind()
    product = torch.bmm(left, right.mT)

    out = torch.empty(x.shape, dtype=torch.float32, device=x.device)
    finish[(row_count >> FINISH_ROWS_LOG2,)](
        product, gates, weights["to_out_norm.weight"], weights["to_out_norm.bias"], packed, out, row_count,
        dim, hidden, 1 << FINISH_ROWS_LOG2, 1 << FINISH_COLS_LOG2,
        num_warps=1 << FINISH_WARPS_LOG2, num_stages=FINISH_STAGES,
    )  # fmt: skip
    return out


# EVOLVE-BLOCK-END
