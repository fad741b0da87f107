"""A PyTorch prototype of Unwedge's recipe: the peer for a whole job's time and quality.

usage: python recipe.py CASE_DIR [--steps N] [--patch N] [--batch N] [--threads N] [-o OUT.mrc]

It holds whole volumes in memory and assumes a 64-cube with an even, symmetric
tilt scheme. truth.mrc is read only after the result exists, to score it.
"""
import argparse
import copy
import itertools
import pathlib
import time

import mrcfile
import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.sparse
import torch
import torch.nn.functional as F

WEDGE_WEIGHT = 6.0       # measured in the target, hidden from the input
UNMEASURED_WEIGHT = 0.5  # never measured: the target there is the current estimate
STEPS_PER_EPOCH = 100
FLIPS = [tuple(a + 1 for a in range(3) if bits >> a & 1) for bits in range(8)]
PERMUTATIONS = list(itertools.permutations(range(3)))


class Projector:
    """Joseph projector for u = x cos + z sin. Every y row shares one sparse matrix."""

    def __init__(self, angles, n, rays):
        z, x = (a.ravel() - (n - 1) / 2 for a in np.indices((n, n)))
        blocks = []
        for a in np.deg2rad(angles):
            c, s = np.cos(a), np.sin(a)
            u, width = x * c + z * s + (n - 1) / 2, max(abs(c), abs(s))
            weight = np.maximum(0, 1 - abs(u - np.arange(n)[:, None]) / width) / width
            if rays == "rotated-box":
                weight *= np.clip(n / 2 + 0.5 - abs(z * c - x * s), 0, 1)
            blocks.append(scipy.sparse.csr_matrix(weight.astype(np.float32)))
        self.matrix, self.n = scipy.sparse.vstack(blocks).tocsr(), n

    def project(self, volume):
        n = self.n
        return (self.matrix @ volume.transpose(0, 2, 1).reshape(n * n, n)).reshape(-1, n, n).transpose(0, 2, 1)

    def transpose(self, views):
        n = self.n
        return (self.matrix.T @ views.transpose(0, 2, 1).reshape(-1, n)).reshape(n, n, n).transpose(0, 2, 1)


def wbp(views, angles, window, span):
    """Weighted back-projection in the volume's own units; the views share `span` degrees."""
    count, _, n = views.shape
    size, pad = 4 * n, 3 * n // 2
    k, f = np.fft.fftfreq(size, 1 / size), np.fft.rfftfreq(size)
    kernel = np.where(k % 2 == 1, -1 / (np.pi * np.maximum(abs(k), 1)) ** 2, 0)
    kernel[0] = 0.25
    ramp = np.fft.rfft(kernel).real
    if window == "hamming":
        ramp *= 0.54 + 0.46 * np.cos(2 * np.pi * f)
    else:
        ramp = np.where(f < 0.35, ramp, 0.35 * np.exp(-((f - 0.35) / 0.035) ** 2 / 2))
    outside = np.maximum(abs(np.arange(size) - (size - 1) / 2) - n / 2, 0)
    taper = np.cos(np.minimum(outside / (n / 4), 1) * np.pi / 2) ** 2
    padded = np.pad(views, ((0, 0), (0, 0), (pad, pad)), "edge") * taper
    filtered = np.fft.irfft(np.fft.rfft(padded) * ramp, size).astype(np.float32)
    z, x = np.indices((n, n)) - (n - 1) / 2
    out = np.zeros((n, n, n), np.float32)
    for a, view in zip(np.deg2rad(angles), filtered):
        u = x * np.cos(a) + z * np.sin(a) + (n - 1) / 2 + pad
        i = u.astype(int)
        out += view[:, i] * (i + 1 - u) + view[:, i + 1] * (u - i)
    return np.ascontiguousarray(out.transpose(1, 0, 2)) * np.float32(np.deg2rad(span) / count)


def fit_to_views(volume, projector, views, blur, damping, iterations=25):
    """volume + G d, where d minimises |P(volume + G d) - views|^2 + damping |d|^2."""
    def smooth(a):
        return scipy.ndimage.gaussian_filter(a, blur)

    residual = smooth(projector.transpose(views - projector.project(volume)))
    d, direction, energy = np.zeros_like(residual), residual, (residual**2).sum()
    for _ in range(iterations):
        if energy < 1e-12:
            break
        image = smooth(projector.transpose(projector.project(smooth(direction)))) + damping * direction
        step = energy / (direction * image).sum()
        d, residual, previous = d + step * direction, residual - step * image, energy
        energy = (residual**2).sum()
        direction = residual + energy / previous * direction
    return volume + smooth(d)


def cross_validate(starts, projectors, halves, blurs):
    """(error, blur, damping) under which each half best predicts the other half's views."""
    def error(blur, damping):
        fits = [fit_to_views(starts[i], projectors[i], halves[i], blur, damping) for i in (0, 1)]
        return sum(np.mean((projectors[1 - i].project(fits[i]) - halves[1 - i]) ** 2) for i in (0, 1))

    return min((error(b, d), b, d) for b in blurs for d in (1, 5, 25, 100, 400, 1600))


class UNet(torch.nn.Module):
    def __init__(self, c=16):
        super().__init__()
        shapes = [(1, c, 3, 1), (c, c, 3, 1), (c, 2 * c, 3, 2), (2 * c, 2 * c, 3, 1), (2 * c, 4 * c, 3, 2),
                  (4 * c, 4 * c, 3, 1), (4 * c, 4 * c, 3, 1), (4 * c, 2 * c, 1, 1), (2 * c, 2 * c, 3, 1),
                  (2 * c, c, 1, 1), (c, c, 3, 1), (c, 1, 1, 1)]
        self.convs = torch.nn.ModuleList(torch.nn.Conv3d(i, o, k, s, k // 2) for i, o, k, s in shapes)
        for conv in self.convs:
            torch.nn.init.kaiming_normal_(conv.weight, a=1.0)
            torch.nn.init.zeros_(conv.bias)
        torch.nn.init.zeros_(self.convs[-1].weight)
        self.to(memory_format=torch.channels_last_3d)

    def forward(self, x):
        def layer(i, t):
            return F.leaky_relu(self.convs[i](t), 0.05)

        def up(i, t):
            return F.interpolate(self.convs[i](t), scale_factor=2)

        x = x[:, None].contiguous(memory_format=torch.channels_last_3d)
        top = layer(1, layer(0, x))
        middle = layer(3, layer(2, top))
        bottom = layer(6, layer(5, layer(4, middle)))
        top = layer(10, top + up(9, layer(8, middle + up(7, bottom))))
        return (self.convs[11](top) + 0.5 * x)[:, 0]


@torch.no_grad()
def apply(net, volumes, flips=1):
    batch = torch.tensor(np.stack(volumes))
    return (sum(net(batch.flip(axes)).flip(axes) for axes in FLIPS[:flips]) / flips).numpy()


def measured(kz, kx, span):
    return (abs(kz) <= np.tan(np.deg2rad(span / 2)) * abs(kx) + 1e-9).astype(np.float32)


def cut_wedge(volume, span):
    """What a Hamming WBP would show of `volume`: zero-padded, masked in XZ, cropped again."""
    n = len(volume)
    size = (3 * n // 2,) * 2
    kz, kx = np.fft.fftfreq(size[0])[:, None], np.fft.rfftfreq(size[1])
    radius = np.hypot(kz, kx)
    mask = measured(kz, kx, span) * np.where(radius < 0.5, 0.54 + 0.46 * np.cos(2 * np.pi * radius), 0)
    spectrum = scipy.fft.rfftn(volume, size, (0, 2)) * mask.astype(np.float32)[:, None]
    return scipy.fft.irfftn(spectrum, size, (0, 2))[:n, :, :n]


def train(inputs, fill, span, options):
    """Fits the network on the two half volumes and returns its running average."""
    rng, n, patch = np.random.default_rng(0), len(inputs[0]), options.patch
    k = np.fft.fftfreq(patch)
    mask = np.broadcast_to(measured(k[:, None, None], k, span), (patch,) * 3)
    weights = [torch.tensor(mask.transpose(p) * (mask + WEDGE_WEIGHT * (1 - mask))
                            + UNMEASURED_WEIGHT * (1 - mask.transpose(p))) for p in PERMUTATIONS]
    torch.manual_seed(0)
    net = UNet()
    average, adam = copy.deepcopy(net), torch.optim.Adam(net.parameters(), betas=(0.9, 0.99))
    for step in range(options.steps):
        if step % STEPS_PER_EPOCH == 0:
            estimates = apply(average, inputs)
            filled = [fill(i, estimates[i]) for i in (0, 1)]
            pairs = [(cut_wedge(filled[i].transpose(p), span) if j else inputs[i], filled[1 - i].transpose(p), weights[j])
                     for i in (0, 1) for j, p in enumerate(PERMUTATIONS)]
        batch = []
        for _ in range(options.batch):
            source, target, weight = pairs[rng.integers(len(pairs))]
            crop = tuple(slice(i, i + patch) for i in np.clip(rng.integers(-8, n - patch + 9, 3), 0, n - patch))
            axes = [a - 1 for a in FLIPS[rng.integers(8)]]
            batch.append((torch.tensor(source[crop]).flip(axes), torch.tensor(target[crop]).flip(axes), weight))
        source, target, weight = map(torch.stack, zip(*batch))
        error = torch.fft.fftn(net(source) - target, dim=(1, 2, 3), norm="ortho")
        adam.param_groups[0]["lr"] = 1e-3 * min((step + 1) / 30, 1, (1 - step / options.steps) / 0.4 + 0.02)
        adam.zero_grad()
        ((error.real**2 + error.imag**2) * weight).mean().backward()
        torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0)
        adam.step()
        with torch.no_grad():
            for slow, fast in zip(average.parameters(), net.parameters()):
                slow.lerp_(fast, max(0.01, 9 / (10 + step)))
    return average


def reconstruct(views, angles, options):
    """Returns the network's output, and that output fitted to the views."""
    n, span = views.shape[2], np.ptp(angles) * len(angles) / (len(angles) - 1)
    ones = np.ones((n, n, n), np.float32)

    def model(rays):
        whole, parts = Projector(angles, n, rays), [Projector(angles[i::2], n, rays) for i in (0, 1)]
        path = whole.project(ones)
        mean = float((path * views).sum() / (path * path).sum())
        error = cross_validate([mean * ones] * 2, parts, [views[0::2], views[1::2]], [1.0])[0]
        return error, rays, whole, parts, mean

    _, rays, whole, parts, mean = min(map(model, ("box", "rotated-box")), key=lambda m: m[0])
    views = views - mean * whole.project(ones)
    scale = float(wbp(views, angles, "hamming", span).std())
    views = views / scale
    halves = [views[0::2], views[1::2]]
    inputs = [wbp(halves[i], angles[i::2], "hamming", span) for i in (0, 1)]

    def fill(i, estimate):
        return estimate + wbp(halves[i] - parts[i].project(estimate), angles[i::2], "imod", span)

    net = train(inputs, fill, span, options)
    *starts, refined = apply(net, [*inputs, wbp(views, angles, "hamming", span)], flips=8)
    _, blur, damping = cross_validate(starts, parts, halves, (0.6, 1.0, 1.5))
    print(f"rays {rays}, blur {blur}, damping {damping}")
    return refined * scale + mean, fit_to_views(refined, whole, views, blur, damping) * scale + mean


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("case", type=pathlib.Path)
    parser.add_argument("-o")
    for name, default in dict(steps=1200, patch=32, batch=2, threads=2).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    start = time.time()
    results = reconstruct(mrcfile.read(options.case / "tilt_series.mrc"), np.loadtxt(options.case / "tilt_angles.txt"), options)
    if options.o:
        mrcfile.write(options.o, results[1].astype(np.float32), overwrite=True)
    truth = mrcfile.read(options.case / "truth.mrc")
    scores = [10 * np.log10(np.ptp(truth) ** 2 / np.mean((r - truth) ** 2)) for r in results]
    print(f"{options.case.name}: network {scores[0]:.2f} dB, fitted {scores[1]:.2f} dB, {time.time() - start:.0f} s")
