"""Success rates of the behaviors search, and what each of its ingredients adds.

    python benchmarks/behaviors.py [named] [evolved] [ablation]

Seeds run side by side, one on each core. Outcomes are kept in runs/behaviors, so it resumes.
"""

import random
import sys
from dataclasses import replace
from functools import partial

import numpy as np
from common import print_machine, print_table

from deap_geaf.behaviors import PRESETS, Settings, boolean_tasks
from deap_geaf.papers.neuromodulation.suites import TEN
from deap_geaf.studies import Study, statistics
from deap_geaf.studies.trials import Evolve

SUBSTRATE, DIRECT, PAPER = Settings(), Settings(encoding="direct"), PRESETS["paper"]


def as_bits(names, inputs=2):
    tables = (task.targets.astype(int) for task in boolean_tasks(names, inputs))
    return boolean_tasks(["".join(map(str, table)) for table in tables])


def random_tables(seed, activation=None, fixed_nt=False):
    rng = random.Random(f"tables {seed}")
    tasks = boolean_tasks([f"{n:08b}" for n in rng.sample(range(256), 5)], activation=activation)
    drawn = [replace(task, nt=(rng.random(), rng.random(), rng.random(), 1)) for task in tasks]
    return drawn if fixed_nt else tasks


def rows(conditions, seeds):
    for name, outcomes in Study("", conditions, range(seeds)).run("runs/behaviors").items():
        solved = [outcome["generation"] for outcome in outcomes if outcome["solved"]]
        yield (
            name,
            f"{len(solved)}/{seeds}",
            f"{statistics.median(solved):g}" if solved else "",
            f"{np.median([outcome['seconds'] for outcome in outcomes]):.1f}",
        )


def named():
    five, tanh = boolean_tasks(), boolean_tasks(activation="tanh")
    conditions = {
        "`paper`": Evolve(five, PAPER),
        "`paper`, tanh for all": Evolve(tanh, PAPER),
        "default": Evolve(five, SUBSTRATE),
        "default, tanh for all": Evolve(tanh, SUBSTRATE),
    }
    return rows(conditions, 30)


def evolved():
    suites = {
        "Ten gates": as_bits(TEN),
        "All sixteen gates": boolean_tasks([f"{n:04b}" for n in range(16)]),
        "Parity, AND, OR of 4": as_bits("parity,and,or", 4),
        "Parity, AND, OR of 5": as_bits("parity,and,or", 5),
        "Five random tables of 3": random_tables,
    }
    for settings, seeds in ((DIRECT, 30), (SUBSTRATE, 10)):
        conditions = {f"{k}, {settings.encoding}": Evolve(v, settings) for k, v in suites.items()}
        yield from rows(conditions, seeds)


def ablation():
    substrate, direct = (settings.changed(generations=50) for settings in (SUBSTRATE, DIRECT))
    variant = partial(Evolve, random_tables)
    conditions = {
        "Substrate": variant(substrate),
        "with random, fixed NT vectors": Evolve(partial(random_tables, fixed_nt=True), substrate),
        "with tanh for all": Evolve(partial(random_tables, activation="tanh"), substrate),
        "with sin for all": Evolve(partial(random_tables, activation="sin"), substrate),
        "selecting on accuracy": variant(substrate.changed(objective="accuracy")),
        "with a plain log-loss": variant(substrate.changed(loss="balanced")),
        "with blind crossover of tasks": variant(substrate.changed(task_crossover=False)),
        "without nudges": variant(substrate.changed(nudges=0.0)),
        "with the paper's smooth CPPN": variant(replace(substrate, cppn=PAPER.cppn)),
        "with the paper's tied decoder": variant(substrate.changed(tied=True)),
        "Direct": variant(direct),
        "with a fixed step": variant(direct.changed(adapt_step=False)),
        "with (μ + λ)": variant(direct.changed(plus=True)),
        "with two layers": variant(direct.changed(hidden=(10, 10))),
        "with 25 gradient steps, population 20": variant(
            direct.changed(gradient_steps=25, population=20)
        ),
    }
    return (row[:3] for row in rows(conditions, 10))


if __name__ == "__main__":
    print_machine()
    for part in (named, evolved, ablation):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            header = (part.__name__.capitalize(), "Solved", "Median generation", "Median seconds")
            measured = list(part())
            print_table(header[: len(measured[0])], measured)
