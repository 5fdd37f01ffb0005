"""Emulate a simulator with two outputs, and export the emulator as a C header."""

from pathlib import Path

import numpy as np

from deap_geaf import GEAFRegressor
from deap_geaf.activations.export import to_c_header
from deap_geaf.tracking import MLflowLogger


def simulate(throws, steps=400):
    """Where a ball is after two seconds, given its speed, its angle and the air's drag."""
    speed, angle, drag = throws.T
    place, velocity = np.zeros((2, len(throws))), speed * [np.cos(angle), np.sin(angle)]
    for _ in range(steps):
        velocity -= 2 / steps * (drag * np.hypot(*velocity) * velocity + [[0], [9.81]])
        place += 2 / steps * velocity
    return place.T


throws, others = np.random.default_rng(0).uniform([10, 0, 0], [30, 1.5, 0.05], (2, 400, 3))
with MLflowLogger(params={"seed": 0}) as logger:
    emulator = GEAFRegressor(max_parameters=150, generations=1, random_state=0, callbacks=[logger])
    emulator.fit(throws, simulate(throws))

errors = abs(emulator.predict(others) - simulate(others))
print(f"{emulator.activations_}, trained by {emulator.model_.network.optimiser}")
print(f"{emulator.n_parameters_} parameters miss new throws by {1000 * errors.mean():.1f} mm")
Path("ball.h").write_text(to_c_header(emulator.model_, "ball"))
