"""Times the peers on this machine. usage: python speed.py step|paper-step|forward|fbp|project

The last word printed is the median, in seconds. compare.py runs it in turn with Unwedge.
"""
import statistics
import sys
import time

import numpy as np


def median_seconds(work, runs):
    work()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def adam_step(net, runs):
    """One Adam step with the Fourier-weighted loss: batch 2, 32-cubes, all cores."""
    import torch
    source, target, weight = torch.rand(3, 2, 32, 32, 32)
    adam = torch.optim.Adam(net.parameters())

    def work():
        error = torch.fft.fftn(net(source) - target, dim=(1, 2, 3), norm="ortho")
        adam.zero_grad()
        ((error.real**2 + error.imag**2) * weight).mean().backward()
        adam.step()

    return median_seconds(work, runs)


def step():
    from recipe import UNet
    return adam_step(UNet(), 30)


def paper_step():
    from paper import PaperNet
    return adam_step(PaperNet(), 3)


def forward():
    """The default network on one 128-cube, all cores."""
    import torch
    from recipe import UNet
    net, volume = UNet(), torch.rand(1, 128, 128, 128)
    with torch.no_grad():
        return median_seconds(lambda: net(volume), 5)


def astra_volume(name, volume_key):
    """41 views of 1024 x 1024 and 1024 x 1024 x 300 on ASTRA's CPU path: one XZ slice timed, times 1024. One core."""
    import astra
    views = astra.create_proj_geom("parallel", 1.0, 1024, np.deg2rad(np.arange(-60, 61, 3.0)))
    volume = astra.create_vol_geom(300, 1024)
    config = astra.astra_dict(name)
    config.update(ProjectorId=astra.create_projector("linear", views, volume),
                  ProjectionDataId=astra.data2d.create("-sino", views, np.random.rand(41, 1024)))
    config[volume_key] = astra.data2d.create("-vol", volume, np.random.rand(300, 1024))
    algorithm = astra.algorithm.create(config)
    return 1024 * median_seconds(lambda: astra.algorithm.run(algorithm), 20)


def fbp():
    return astra_volume("FBP", "ReconstructionDataId")


def project():
    return astra_volume("FP", "VolumeDataId")


if __name__ == "__main__":
    peers = {"step": step, "paper-step": paper_step, "forward": forward, "fbp": fbp, "project": project}
    print(sys.argv[1], f"{peers[sys.argv[1]]():.4f}")
