"""Does modulation pay? One modulated network beside a plain one that is told its task.

python benchmarks/modulation.py conflict|descriptions|defaults [--results FILE]

All networks have about as many parameters, and the same CMA-ES with the same evaluations.
"""

import argparse
from dataclasses import replace
from functools import cache, partial
from statistics import median

import numpy as np
from common import print_table, remembered
from control_tasks import PointMass, ToldPointMass

from deap_geaf import behaviors
from deap_geaf.behaviors import CONTROL, DESCRIBED, EpisodeEvaluator, Modulation, Task, Vector
from deap_geaf.behaviors.spaces import DirectSpace
from deap_geaf.behaviors.tasks.seeds import UNSEEN
from deap_geaf.control.environment import Episodes

SEEDS = range(10)
BUDGET = CONTROL.changed(generations=400, patience=None)
UNMODULATED = Modulation(gain=False, bias=False, gate=False)
MASS, told_mass = PointMass(), cache(ToldPointMass)

GOAL, CORNERS = {"goal_x": 0.6, "goal_y": -0.2}, [(1, 1), (1, -1), (-1, 1), (-1, -1)]
SUITES = {
    "Pushes turned by 0°, 90°, 180°, 270°": [{"turn": a, **GOAL} for a in (0, 90, 180, 270)],
    "To a cue, or one of its three mirror images": [{"cue_x": x, "cue_y": y} for x, y in CORNERS],
    "Four goals (no conflict)": [{"goal_x": 0.6 * x, "goal_y": 0.6 * y} for x, y in CORNERS],
}
#: What is fixed, the descriptions to train on, and others between them.
KNOBS = {
    "The goal": (
        {},
        [{"goal_x": x, "goal_y": y} for x in (-0.6, 0, 0.6) for y in (-0.6, 0, 0.6)],
        [{"goal_x": 0.3 * x, "goal_y": 0.3 * y} for x, y in CORNERS],
    ),
    "The turn of the pushes": (
        GOAL,
        [{"turn": angle} for angle in (0, 45, 90, 135, 180)],
        [{"turn": angle} for angle in (22.5, 67.5, 112.5, 157.5)],
    ),
    "The share of the cue": (
        {"cue_y": 1},
        [{"cue_x": share} for share in (-1, -0.33, 0.33, 1)],
        [{"cue_x": share} for share in (-0.67, 0, 0.67)],
    ),
}


class PlainSpace(DirectSpace):
    """Weights and biases alone, so that no receptor or gain is a dimension of the search."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.kept = np.repeat([True, True, False, False, True, True], self.sizes)

    def initial(self, weights=(1.0,)):
        return Vector(super().initial().values[self.kept], weights=weights)

    def decode(self, genomes, batch_size):
        whole = np.ones((len(genomes), len(self.kept)), np.float32)
        whole[:, self.kept] = [genome.values for genome in genomes]
        return super().decode(whole, batch_size)


def parameters(tasks):
    """What CMA-ES searches in our network, on the point mass's 6 inputs and 2 outputs."""
    return CONTROL.hidden[0] * (6 + 1 + 1 + 3 + 2) + 2 + 3 * tasks


def modulated(variants, seed, descriptions=None, **changes):
    tasks = [
        Task.from_environment(MASS, own, description=descriptions and descriptions[i])
        for i, own in enumerate(variants)
    ]
    return behaviors.search(EpisodeEvaluator(tasks, BUDGET.changed(**changes), jobs=1), seed=seed)


def plain(variants, told, size, seed):
    """A tanh network of about ``size`` parameters, which gets a row of ``told`` in each task."""
    fixed = {"nt": (0, 0, 0, 1), "activation": "tanh"}
    tasks = [replace(task, **fixed) for task in told_tasks(variants, told)]
    hidden = round((size - 2) / (6 + len(told[0]) + 1 + 2))
    settings = BUDGET.changed(hidden=hidden, modulation=UNMODULATED)
    return behaviors.search(EpisodeEvaluator(tasks, settings, jobs=1, space=PlainSpace), seed=seed)


def told_tasks(variants, told):
    if not len(told[0]):
        return [Task.from_environment(MASS, own) for own in variants]
    return [
        Task.from_environment(told_mass(len(row)), {**own, "told": row}, name=str(i))
        for i, (own, row) in enumerate(zip(variants, np.array(told, float), strict=True))
    ]


def error(result):
    return -np.mean([*result.scores.values()])


def error_in(task, model):
    """Of a model's first task, in another task's environment."""
    own = model.tasks[0]
    players = model.networks(own.name).players(slice(1), 0, own.interface)
    episodes = Episodes(players, np.arange(UNSEEN, UNSEEN + 256), own.interface)
    return -float(task.environment.play(episodes).returns.mean())


def conflict():
    def separate(variants, seed):
        size = parameters(len(variants)) / len(variants)
        return np.mean([error(plain([own], [[]], size, seed)) for own in variants])

    def one_hot(variants, seed):
        return error(plain(variants, np.eye(len(variants)), parameters(len(variants)), seed))

    contestants = {
        "modulated": lambda variants, seed: error(modulated(variants, seed)),
        "one-hot input": one_hot,
        "separate networks": separate,
    }
    return SUITES, contestants


def descriptions():
    def ours(settings, knob, seed):
        fixed, trained, between = knob
        variants = [fixed | own for own in trained]
        model = modulated(variants, seed, trained, modulation=settings.modulation).model
        tasks = [Task.from_environment(MASS, fixed | own) for own in between]
        pairs = zip(tasks, between, strict=True)
        return np.mean([error_in(task, model.described(own)) for task, own in pairs])

    def as_input(knob, seed):
        fixed, trained, between = knob
        centre = np.mean([[*own.values()] for own in trained], axis=0)

        def told(rows):
            return [fixed | own for own in rows], [[*own.values()] - centre for own in rows]

        model = plain(*told(trained), parameters(1 + len(centre)), seed).model
        return np.mean([error_in(task, model) for task in told_tasks(*told(between))])

    return KNOBS, {
        "modulated": partial(ours, DESCRIBED),
        "with the gain modulated too": partial(ours, CONTROL),
        "description as input": as_input,
    }


def defaults():
    def changed(variants, seed, **changes):
        return error(modulated(variants, seed, **changes))

    def modulation(**changes):
        return partial(changed, modulation=CONTROL.modulation._replace(**changes))

    return SUITES, {
        "gain from 0.1 to 5": modulation(signed=False),
        "the paper's gain and strength": modulation(signed=False, strength=5.0),
        "truncation for CMA-ES": partial(changed, strategy="truncation", parents=0.25),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=["conflict", "descriptions", "defaults"])
    parser.add_argument("--results", default="runs/modulation.jsonl")
    options = parser.parse_args()
    suites, contestants = globals()[options.part]()

    def cell(suite, who):
        run = partial(contestants[who], suites[suite])
        errors = [
            remembered(options.results, (suite, who, seed), partial(run, seed)) for seed in SEEDS
        ]
        return f"{median(errors):.3f} ({min(errors):.3f} to {max(errors):.3f})"

    rows = [[suite, *(cell(suite, who) for who in contestants)] for suite in suites]
    print_table(["Median distance (range)", *contestants], rows)
