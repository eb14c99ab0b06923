import triton
import triton.language as tl


@triton.jit
def multiply(x, w, y, m, N: tl.constexpr, K: tl.constexpr, TILE: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, K, STEP):
        inner = start + tl.arange(0, STEP)
        left = tl.load(x + rows * K + inner[None, :], mask=rows < m, other=0.0)
        right = tl.load(w + columns * K + inner[:, None])
        total += tl.dot(left, right, input_precision="ieee")
    tl.store(y + rows * N + columns, total, mask=rows < m)


def run(x, w, y):
    (m, k), n = x.shape, w.shape[0]
    multiply[(triton.cdiv(m, 64), n // 64)](x, w, y, m, N=n, K=k, TILE=64, STEP=32)
