def run(x, w):
    return x @ w.T
