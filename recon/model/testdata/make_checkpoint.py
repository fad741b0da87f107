"""Writes tiny.ckpt, laid out as ddw's checkpoints are, and tiny.json, which holds
what PyTorch makes of one input with its weights. Needs torch and numpy."""
import json
import logging
import pathlib
from collections import OrderedDict

import numpy
import torch
import torch.nn.functional as F

torch.manual_seed(1)
state = OrderedDict()


def convolve(x, name, out, side=3, stride=1, transposed=False):
    shape = (x.shape[1], out) if transposed else (out, x.shape[1])
    weight = 0.3 * torch.randn(*shape, side, side, side)
    bias = torch.randn(out).half()
    # Other strides and types than the plain ones.
    state[f"unet.{name}.weight"] = weight.contiguous(memory_format=torch.channels_last_3d)
    state[f"unet.{name}.bias"] = torch.cat([bias, bias])[out:]
    if transposed:
        return F.conv_transpose3d(x, weight, bias.float(), 2, 1, 1)
    return F.conv3d(x, weight, bias.float(), stride, side // 2)


def leaky(x):
    return F.leaky_relu(x, 0.05)


def block(x, name):
    for place in (0, 4, 8):
        x = leaky(F.instance_norm(convolve(x, f"{name}.layers.{place}", 2)))
    return x


class Command:
    """Whoever runs what the pickle names makes a file."""

    def __reduce__(self):
        return logging.FileHandler, ("made-by-the-pickle",)


state["unet._normalization_loc"] = torch.tensor(3.0, dtype=torch.float64)
state["unet._normalization_scale"] = torch.nn.Parameter(torch.tensor(2.0))
volume = 3 + 2 * torch.randn(1, 1, 4, 6, 8)
skip = block((volume - 3) / (2 + 1e-6), "down_blocks.0")
x = leaky(convolve(skip, "down_samplers.0.layers.0", 2, stride=2))
x = convolve(leaky(convolve(x, "bottleneck.0", 4)), "bottleneck.2", 2)
x = leaky(torch.cat([convolve(x, "upsamplers.0.tconv", 2, transposed=True), skip], 1))
output = 3 + (2 + 1e-6) * convolve(block(x, "up_blocks.0"), "final_conv", 1, side=1)

torch.save({
    "state_dict": state,
    "callbacks": {"best": numpy.float64(0.5), "seen": {1, 2}, "hook": Command()},
    "hyper_parameters": {"unet_params": {"residual": False}, "subtomo_dir": pathlib.PurePosixPath("subtomos")},
}, "tiny.ckpt")
with open("tiny.json", "w") as file:
    json.dump({name: [round(v, 5) for v in t.flatten().tolist()] for name, t in (("input", volume), ("output", output))}, file)
