import torch


def run(x):
    gate, up = x.chunk(2, dim=-1)
    return gate / (1 + torch.exp(-gate)) * up
