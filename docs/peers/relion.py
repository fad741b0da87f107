"""Checks an exported RELION 5 project against a simulation's truth, by RELION's formula alone. It shares no code with Unwedge.

usage: relion.py PROJECT TRUTH [POINTS]

TRUTH is a folder with TS.mrc, TS.xf, TS.tlt, TS.defocus and tilt.com. POINTS holds the true x, y and z of each particle, in
pixels from the centre of the true tomogram. Without it, each particle is taken to be where its rays meet under the true alignment.
"""
import pathlib
import re
import sys

import mrcfile
import numpy as np
import starfile
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[np.float64]


def by_relion(project: pathlib.Path, stack: Array) -> tuple[list[int], Array, Array]:
    """Returns each row's view in the stack, and the pixel and the defocus in Å of each particle in each row."""
    tomogram = starfile.read(project / "tomograms.star", always_dict=True)["global"].iloc[0]
    rows = starfile.read(project / tomogram.rlnTomoTiltSeriesStarFile, always_dict=True)[str(tomogram.rlnTomoName)]
    particles = starfile.read(project / "particles.star", always_dict=True)["particles"]
    pixel = tomogram.rlnTomoTiltSeriesPixelSize
    size = np.array([tomogram[f"rlnTomoSize{axis}"] for axis in "XYZ"])
    positions = particles[[f"rlnCenteredCoordinate{axis}Angst" for axis in "XYZ"]].to_numpy() / pixel + size / 2
    views, places, defoci = [], [], []
    for row in rows.itertuples():
        image = mrcfile.read(project / row.rlnMicrographName).squeeze()
        views.append(int(np.argmin([np.abs(image - view).mean() for view in stack])))
        rotation = Rotation.from_euler("xyz", [row.rlnTomoXTilt, row.rlnTomoYTilt, row.rlnTomoZRot], degrees=True)
        shift = np.array([row.rlnTomoXShiftAngst, row.rlnTomoYShiftAngst]) / pixel
        places.append(rotation.apply(positions - size // 2)[:, :2] + shift + np.array(image.shape[::-1]) // 2)
        depths = rotation.apply(positions - size / 2)[:, 2]
        defoci.append((row.rlnDefocusU + row.rlnDefocusV) / 2 + tomogram.rlnTomoHand * pixel * depths)
    return views, np.array(places), np.array(defoci)


def true_views(truth: pathlib.Path, shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Returns each view's matrix and offset to a raw pixel, and its direction towards the electron source."""
    x_tilt = -np.deg2rad(float(re.findall(r"XAXISTILT\s+(\S+)", (truth / "tilt.com").read_text())[0]))
    matrices, offsets, beams = [], [], []
    for angle, xf in zip(np.deg2rad(np.loadtxt(truth / "TS.tlt")), np.loadtxt(truth / "TS.xf")):
        up = np.array([0, np.sin(x_tilt), np.cos(x_tilt)])
        u = np.array([np.cos(angle), 0, 0]) + up * np.sin(angle)
        v = np.array([0, np.cos(x_tilt), -np.sin(x_tilt)])
        unturn = np.linalg.inv(xf[:4].reshape(2, 2))
        matrices.append(unturn @ [u, v])
        offsets.append((np.array(shape[::-1]) - 1) / 2 - unturn @ xf[4:])
        beams.append(up * np.cos(angle) - np.array([np.sin(angle), 0, 0]))
    return np.array(matrices), np.array(offsets), np.array(beams)


def main() -> None:
    project = pathlib.Path(sys.argv[1])
    truth = pathlib.Path(sys.argv[2])
    with mrcfile.open(truth / "TS.mrc") as file:
        stack = file.data.astype(np.float64)
        pixel = float(file.voxel_size.x)
    views, places, defoci = by_relion(project, stack)
    matrices, offsets, beams = (values[views] for values in true_views(truth, stack.shape[1:]))
    if len(sys.argv) > 3:
        points = np.loadtxt(sys.argv[3])
    else:
        sightings = (places - offsets[:, None]).transpose(0, 2, 1).reshape(2 * len(views), -1)
        points = np.linalg.lstsq(matrices.reshape(-1, 3), sightings)[0].T
    errors = np.linalg.norm(np.einsum("vij,pj->vpi", matrices, points) + offsets[:, None] - places, axis=2)
    central = 10 * np.loadtxt(truth / "TS.defocus", usecols=4)[views]
    defocus_errors = np.abs(central[:, None] - pixel * beams @ points.T - defoci) / 10
    print(f"{len(points)} points in {len(views)} views: at most {errors.max():.4f} pixels off, {np.sqrt(np.mean(errors**2)):.4f} rms; "
          f"defocus at most {defocus_errors.max():.2f} nm off")
    sys.exit(int(errors.max() > 0.5 or defocus_errors.max() > 30))


if __name__ == "__main__":
    main()
