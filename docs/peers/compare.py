"""Times Unwedge and its peers in turn, and prints a table. usage: python compare.py UNWEDGE_CLI [ROUNDS]

Run it on an idle Linux machine. Figures are medians over the rounds, which take a minute each.
"""
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

import mrcfile
import numpy as np

# The row's name, Unwedge's figure and the peer's.
ROWS = [("Training step", "stepSeconds", "step"), ("Training step, published network", "paperStepSeconds", "paper-step"),
        ("Forward pass", "forwardSeconds", "forward"), ("WBP", "wbpSeconds", "fbp"),
        ("WBP, whole process", "processSeconds", "fbp"), ("Projection", "projectionSeconds", "project")]


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def write_series(folder):
    """41 views of 1024 x 1024. Their content doesn't change the work."""
    mrcfile.write(folder / "series.mrc", np.random.default_rng(0).standard_normal((41, 1024, 1024), np.float32), voxel_size=10)
    np.savetxt(folder / "series.tlt", np.arange(-60, 61, 3.0), "%g")


def whole_process(program, folder):
    """The seconds and peak GiB from that file to a written tomogram."""
    command = [program, "reconstruct", folder / "series.mrc", "--method", "wbp", "--thickness", "300", "-o", folder / "wbp.mrc"]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit("the reconstruction failed")
    for written in folder.glob("wbp.*"):
        written.unlink()
    return {"processSeconds": seconds, "processGiB": usage.ru_maxrss / 2**20}


def one_round(program, folder):
    figures = json.loads(output(program, "benchmark", "--json"))
    for peer in dict.fromkeys(peer for _, _, peer in ROWS):
        figures[peer] = float(output(sys.executable, "-B", pathlib.Path(__file__).with_name("speed.py"), peer).split()[-1])
    return figures | whole_process(program, folder)


def main(program, count="3"):
    with tempfile.TemporaryDirectory() as name:
        write_series(pathlib.Path(name))
        rounds = [one_round(program, pathlib.Path(name)) for _ in range(int(count))]

    def median(key):
        return statistics.median(figures[key] for figures in rounds)

    print("| | Unwedge, s | Peer, s | Times as fast |\n|---|---|---|---|")
    for title, ours, peer in ROWS:
        print(f"| {title} | {median(ours):.3g} | {median(peer):.3g} | {median(peer) / median(ours):.1f} |")
    print(f"The whole process peaked at {median('processGiB'):.2f} GiB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
