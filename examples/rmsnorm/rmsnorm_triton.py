import triton
import triton.language as tl


@triton.jit
def normalize(x, weight, y, eps, HIDDEN: tl.constexpr):
    columns = tl.arange(0, HIDDEN)
    row = tl.program_id(0).to(tl.int64) * HIDDEN + columns
    values = tl.load(x + row)
    scale = 1.0 / tl.sqrt(tl.sum(values * values, axis=0) / HIDDEN + eps)
    tl.store(y + row, values * scale * tl.load(weight + columns))


def run(x, weight, eps, y):
    rows, hidden = x.shape
    normalize[(rows,)](x, weight, y, eps, HIDDEN=hidden, num_warps=8)
