"""The `signal` preset beside tuned SIREN, FINER, Gaussian and Gabor networks.

    python benchmarks/signals.py PICTURE... SOUND.wav

A picture is cut square and shrunk to 80 × 80, and a sound to its first second at 8 kHz. Every
network has at most 2,400 parameters, and the same final training. Each peer is tuned in two ways:
on a grid, as is usual; and by a whole search like ours, whose grammar writes only that function.
"""

import argparse
import re
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from common import print_machine, print_table, remembered
from PIL import Image, ImageOps
from scipy.signal import resample_poly

from deap_geaf import GEAFRegressor
from deap_geaf.activations import PRESETS, Dataset, Evaluator, Network
from deap_geaf.data import read_signal
from deap_geaf.data.signals import Picture, Sound
from deap_geaf.expressions import parse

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


def settings_of(name):
    if name == "GEAF":
        return SIGNAL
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


def on_a_grid(path, name):
    """Three layers, with a frequency for the first, a constant for the others, and a rate."""
    signal = small(path)
    y = signal.channels.to_numpy()
    evaluator = Evaluator(Dataset(signal.coordinates, y, task="regression"), SIGNAL)
    is_sound = isinstance(signal, Sound)

    def network(frequency, constant, rate):
        numbers = {"<frequency>": frequency, "<rate>": constant, "<narrowing>": constant / 2}
        first, later = (
            parse(re.sub("<.*?>", lambda m: str(numbers[m[0]]), f)) for f in PEERS[name]
        )
        training = {"epochs": SIGNAL.epochs[0], "batch_size": 128, "patience": None, "anneal": True}
        scales = (30 if is_sound else 1, 1)
        own = Network(
            (first, later, later), (999,) * 3, learning_rate=rate, initial_scales=scales, **training
        )
        return evaluator.genome.bounded(own)

    grid = [network(*point) for point in product((5, 10, 20, 40), (1, 2), (0.003, 0.01))]
    best = sorted(grid, key=evaluator.score, reverse=True)[:3]
    r2 = max(evaluator.fresh(one)[0] for one in best)
    return {"psnr": -10 * np.log10((1 - r2) * y.var(axis=0).mean())}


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
    parser.add_argument("--results", default="runs/signals.jsonl", help="Delete it to start over.")
    arguments = parser.parse_args()
    print_machine()
    rows = {}
    for path in arguments.files:

        def result(how, name, path=path):
            key = [path.name, name, how.__name__]
            return remembered(arguments.results, key, partial(how, path, name))

        grid = max(result(on_a_grid, name)["psnr"] for name in PEERS)
        searched, ours = [result(measure, name)["psnr"] for name in PEERS], result(measure, "GEAF")
        leads = ours["psnr"] - grid, ours["psnr"] - max(searched)
        rows[path.stem] = [grid, *searched, ours["psnr"], *leads, ours["seconds"]]
    rows["Mean"] = np.mean([*rows.values()], axis=0)
    cells = ((name, *(f"{value:.1f}" for value in row)) for name, row in rows.items())
    header = ("PSNR, dB", "Best on a grid", *PEERS, "GEAF", "Over the grid", "Over the searched")
    print_table((*header, "Seconds"), cells)
