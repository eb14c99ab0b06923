import triton
import triton.language as tl


@triton.jit
def activate(x, y, HIDDEN: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * HIDDEN
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    gate = tl.load(x + 2 * row + columns)
    up = tl.load(x + 2 * row + HIDDEN + columns)
    tl.store(y + row + columns, gate * tl.sigmoid(gate) * up)


def run(x, y):
    tokens, hidden = y.shape
    activate[(tokens, hidden // 1024)](x, y, HIDDEN=hidden, BLOCK=1024)
