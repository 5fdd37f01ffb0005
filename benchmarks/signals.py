"""The `signal` preset beside tuned SIREN, FINER, Gaussian and Gabor networks.

    python benchmarks/signals.py PICTURE... SOUND.wav

A picture is cut square and shrunk to 80 × 80, and a sound to its first second at 8 kHz. Every
network has at most 2,400 parameters, and the same final training. Each peer is tuned by a whole
search like ours, whose grammar writes only that function, with constants of its own in each layer.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from common import print_machine, print_table, remembered
from PIL import Image, ImageOps
from scipy.signal import resample_poly

from deap_geaf import GEAFRegressor
from deap_geaf.activations import PRESETS
from deap_geaf.data import read_signal
from deap_geaf.data.signals import Picture, Sound

SIGNAL = PRESETS["signal"].changed(max_parameters=2400)
# The first layer's function and the others', with the preset's own rules for the constants.
PEERS = {
    "SIREN": ("sin(<frequency> * x)", "sin(<rate> * x)"),
    "FINER": ("sin(<frequency> * x * (abs(x) + 1))", "sin(<rate> * x * (abs(x) + 1))"),
    "Gaussian": ("gauss(<frequency> * x)", "gauss(<narrowing> * x)"),
    "Gabor": (
        "sin(<frequency> * x) * gauss(<narrowing> * x)",
        "sin(<rate> * x) * gauss(<narrowing> * x)",
    ),
}
OURS = {"GEAF": SIGNAL, "no input neurons": SIGNAL.changed(input_grammar="")}


def settings_of(name):
    if name in OURS:
        return OURS[name]
    first, later = PEERS[name]
    starts = ("<frequency>", "<rate>", "<narrowing>")
    constants = [line for line in SIGNAL.grammar.splitlines() if line.startswith(starts)]
    grammar = "\n".join([f"<activation> ::= {later}", f"<first-layer> ::= {first}", *constants])
    return SIGNAL.changed(grammar=grammar, input_grammar="")


def small(path):
    signal = read_signal(path)
    if isinstance(signal, Sound):
        return Sound(resample_poly(signal.samples[:, :1], 8000, signal.rate)[:8000], 8000)
    image = signal.image(signal.pixels).convert("RGB")
    return Picture(np.asarray(ImageOps.fit(image, (80, 80), Image.Resampling.LANCZOS)) / 255)


def measure(path, name):
    signal, started = small(path), time.perf_counter()
    X, y = signal.coordinates, signal.channels.to_numpy()
    model = GEAFRegressor(settings=settings_of(name), random_state=0).fit(X, y)
    seconds, errors = time.perf_counter() - started, model.predict(X).reshape(y.shape) - y
    network = model.model_.network
    found = {"psnr": -10 * np.log10(np.mean(errors**2)), "seconds": seconds}
    return found | {"parameters": model.n_parameters_, "network": str(network)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--ours", nargs="+", default=["GEAF"], choices=OURS)
    parser.add_argument("--results", default="runs/signals.jsonl", help="Delete it to start over.")
    arguments = parser.parse_args()
    print_machine()
    names, rows = [*PEERS, *arguments.ours], {}
    for path in arguments.files:
        found = {
            name: remembered(arguments.results, [path.name, name], partial(measure, path, name))
            for name in names
        }
        ours, best = found[arguments.ours[0]], max(found[name]["psnr"] for name in PEERS)
        rows[path.stem] = [*(found[n]["psnr"] for n in names), ours["psnr"] - best, ours["seconds"]]
    rows["Mean"] = np.mean([*rows.values()], axis=0)
    cells = ((name, *(f"{value:.1f}" for value in row)) for name, row in rows.items())
    print_table(("PSNR, dB", *names, "Over the best peer", "Seconds"), cells)
