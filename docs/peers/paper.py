"""The published DeepDeWedge network in PyTorch, with channels last, for timing."""
import torch
import torch.nn.functional as F
from torch import nn

SLOPE = 0.05


def convolution(inputs, outputs, stride=1):
    return nn.Conv3d(inputs, outputs, 3, stride, 1)


def block(inputs, outputs):
    return nn.Sequential(*(part for width in (inputs, outputs, outputs)
                           for part in (convolution(width, outputs), nn.InstanceNorm3d(outputs), nn.LeakyReLU(SLOPE))))


class PaperNet(nn.Module):
    def __init__(self, channels=32, depth=3):
        super().__init__()
        widths = [channels << level for level in range(depth)]
        deepest = widths[-1]
        self.down = nn.ModuleList(block(i, o) for i, o in zip([1, *widths], widths))
        self.shrink = nn.ModuleList(convolution(w, w, 2) for w in widths)
        self.bottom = nn.Sequential(convolution(deepest, 2 * deepest), nn.LeakyReLU(SLOPE), convolution(2 * deepest, deepest))
        self.grow = nn.ModuleList(nn.ConvTranspose3d(i, o, 3, 2, 1, 1) for i, o in zip([deepest, *widths[::-1]], widths[::-1]))
        self.up = nn.ModuleList(block(2 * w, w) for w in widths[::-1])
        self.last = nn.Conv3d(channels, 1, 1)
        self.to(memory_format=torch.channels_last_3d)

    def forward(self, volumes):
        x, skips = volumes[:, None].contiguous(memory_format=torch.channels_last_3d), []
        for down, shrink in zip(self.down, self.shrink):
            skips.append(down(x))
            x = F.leaky_relu(shrink(skips[-1]), SLOPE)
        x = self.bottom(x)
        for grow, up in zip(self.grow, self.up):
            x = up(F.leaky_relu(torch.cat([grow(x), skips.pop()], 1), SLOPE))
        return self.last(x)[:, 0] + volumes
