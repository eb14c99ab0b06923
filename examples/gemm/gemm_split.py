def run(x, w):
    parts = zip(x.chunk(4, dim=1), w.chunk(4, dim=1), strict=True)
    left, right = next(parts)
    y = left @ right.T
    for left, right in parts:
        y.addmm_(left, right.T)
    return y
