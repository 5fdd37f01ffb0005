"""Standard test functions for emulators, each with the box that its inputs are drawn from.

All but the last two are in Surjanovic and Bingham's Virtual Library of Simulation Experiments.
"""

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt
from scipy.stats import norm


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    reach = log(r / rw)
    return 2 * pi * tu * (hu - hl) / reach / (1 + 2 * length * tu / (reach * rw**2 * kw) + tu / tl)


def piston(mass, area, v0, k, p0, ta, t0):
    force = p0 * area + 19.62 * mass - k * v0 / area
    gas = p0 * v0 * ta / t0
    volume = area / (2 * k) * (sqrt(force**2 + 4 * k * gas) - force)
    return 2 * pi * sqrt(mass / (k + area**2 * gas / volume**2))


def circuit(rb1, rb2, rf, rc1, rc2, beta):
    base, load = 12 * rb2 / (rb1 + rb2), beta * (rc2 + 9)
    return ((base + 0.74) * load + 11.35 * rf + 0.74 * rf * load / rc1) / (load + rf)


def wing(area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint):
    slant = cos(np.radians(sweep))
    shape = (aspect / slant**2) ** 0.6 * taper**0.04 * (100 * thickness / slant) ** -0.3
    weight = area**0.758 * fuel**0.0035 * pressure**0.006 * (load * gross) ** 0.49
    return 0.036 * shape * weight + area * paint


def robot_arm(*joints):
    angles, lengths = np.cumsum(joints[:4], axis=0), np.array(joints[4:])
    return abs((lengths * exp(1j * angles)).sum(axis=0))


def ishigami(a, b, c):
    return sin(a) + 7 * sin(b) ** 2 + 0.1 * c**4 * sin(a)


def friedman(a, b, c, d, e):
    return 10 * sin(pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def dette(a, b, c):
    return (
        4 * (a - 2 + 8 * b - 8 * b**2) ** 2 + (3 - 4 * b) ** 2 + 16 * sqrt(c + 1) * (2 * c - 1) ** 2
    )


def call_option(spot, years, rate, volatility):
    spread = volatility * sqrt(years)
    d = (log(spot) + rate * years) / spread + spread / 2
    return spot * norm.cdf(d) - exp(-rate * years) * norm.cdf(d - spread)


def oscillator(time, stiffness, damping):
    return exp(-damping * time) * cos(sqrt(stiffness - damping**2) * time)


BOXES = {
    borehole: [
        (0.05, 0.15), (100, 50_000), (63_070, 115_600), (990, 1110), (63.1, 116), (700, 820),
        (1120, 1680), (9855, 12_045),
    ],
    piston: [
        (30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000), (90_000, 110_000), (290, 296),
        (340, 360),
    ],
    circuit: [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)],
    wing: [
        (150, 200), (220, 300), (6, 10), (-10, 10), (16, 45), (0.5, 1), (0.08, 0.18), (2.5, 6),
        (1700, 2500), (0.025, 0.08),
    ],
    robot_arm: [(0, 2 * pi)] * 4 + [(0, 1)] * 4,
    ishigami: [(-pi, pi)] * 3,
    friedman: [(0, 1)] * 5,
    dette: [(0, 1)] * 3,
    call_option: [(0.5, 1.5), (0.05, 2), (0, 0.1), (0.05, 0.6)],
    oscillator: [(0, 10), (1, 9), (0.05, 0.5)],
}  # fmt: skip
FUNCTIONS = {function.__name__.replace("_", " "): function for function in BOXES}


def sample(name, rows, seed, noise=0.0):
    """Uniform inputs and their values, with noise as a share of the values' deviation."""
    function, rng = FUNCTIONS[name], np.random.default_rng(seed)
    low, high = np.transpose(BOXES[function])
    X = rng.uniform(low, high, (rows, len(low)))
    y = function(*X.T)
    return X, y + noise * y.std() * rng.normal(size=rows)
