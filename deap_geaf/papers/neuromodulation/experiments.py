"""Each experiment as data: its conditions, and what the paper reports for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from deap_geaf.behaviors import PRESETS, Modulation
from deap_geaf.behaviors.tasks import UNIQUE_ACTIVATIONS
from deap_geaf.papers.neuromodulation import suites
from deap_geaf.papers.neuromodulation.suites import FIVE, INDEPENDENT, TEN, THREE, gates
from deap_geaf.studies.trials import Adam, Evolve, Frozen, Rescored, SharedNoise, Tasks
from deap_geaf.substrate import TOPOLOGIES


class Row(NamedTuple):
    """A trial with the paper's percentage solved, its median, and its number of runs."""

    trial: Evolve
    percent: float | None = None
    median: float | None = None
    runs: int = 30


@dataclass(frozen=True)
class Experiment:
    title: str
    rows: Mapping[str, Row]
    #: Seeds, unless all 30 are asked for.
    seeds: int = 5
    #: Rows to test against a control, with the paper's Cramér's V.
    contrasts: Mapping[tuple[str, str], float] = field(default_factory=dict)
    #: Our settings where the authors' are lost.
    ours: str = ""


SUBSTRATE = PRESETS["paper"].changed(threshold=0.98)
# The authors' direct scripts count 95% as solved, whatever the paper says.
DIRECT = PRESETS["paper"].changed(encoding="direct", threshold=0.95, loss="squared")


def substrate(tasks: Tasks, **changes: Any) -> Evolve:
    return Evolve(tasks, SUBSTRATE.changed(**changes))


def direct(tasks: Tasks, *hidden: int, **changes: Any) -> Evolve:
    """Anything but the 2-input network of one layer of ten gets 200 generations."""
    longer = {"hidden": hidden, "generations": 200} if hidden else {}
    return Evolve(tasks, DIRECT.changed(**longer | changes))


def three(inputs: int, activation: str | None = None) -> Tasks:
    return gates(THREE, activation, inputs=inputs)


def five3(activation: str | None = None) -> Tasks:
    return gates(FIVE, activation, inputs=3)


def continuous(suite: Any, activation: str | None, layers: int = 1, **changes: Any) -> Evolve:
    return direct(partial(suite, activation), *[20] * layers, **{"threshold": 0.9} | changes)


def only(part: str) -> Modulation:
    return Modulation(gain=part == "gain", bias=part == "bias", gate=part == "gate")


TANH = gates(FIVE, "tanh")
PER_TASK = Row(substrate(gates()), 100, 14)
UNIFORM = Row(substrate(gates(FIVE, "tanh", INDEPENDENT)), 0, runs=54)
FLAT = Row(substrate(gates(nt=suites.FLAT)), 0)
DIRECT_TANH = Row(direct(TANH), 76.7, 17)
DIRECT_PER_TASK = Row(direct(gates()), 100, 3)
ADAM_TANH = Row(Adam(TANH, DIRECT), 100, 190)
TWO_LAYERS = Row(direct(TANH, 10, 10, generations=100), 100, 12)
FROZEN = Row(Frozen(gates(), DIRECT), 0)
OSCILLATORY = {
    name: Row(direct(gates(FIVE, name)), 100, median)
    for name, median in {"cos": 4, "sin(2 * x)": 3.5, "gcu": 3, "dampened_sin": 4.5}.items()
}
IMPLY = {
    f"IMPLY under {name}": Row(direct(gates(TEN[:7], {"imply": name})), percent, median)
    for name, percent, median in (("sin", 100, 10), ("relu", 6.7, None), ("elu", 0, None))
}
CAPACITY = {f"4 inputs, tanh, {n} neurons": Row(direct(three(4, "tanh"), n), 0) for n in (20, 40)}
THREE_INPUTS = {
    "3 inputs, per task": Row(direct(five3(), 20), 100),
    "3 inputs, tanh": Row(direct(five3("tanh"), 20), 26.7),
}

#: The percentages for independent NT under tanh, compositional under tanh, and per task.
PAIRS = {
    ("xor", "nor"): (100, 83.3, 100),
    ("xor", "or"): (86.7, 86.7, 100),
    ("xor", "nand"): (46.7, 0, 100),
    ("xor", "and"): (0, 0, 100),
    ("and", "or"): (100, 100, 100),
    ("and", "nand"): (100, 100, 100),
    ("or", "nand"): (100, 100, 100),
    ("nand", "nor"): (100, 100, 100),
    ("or", "nor"): (0, 100, 100),
    ("and", "nor"): (16.7, 100, 100),
}
_SCHEMES: Mapping[str, tuple[Any, ...]] = {
    "independent, tanh": ("tanh", INDEPENDENT),
    "compositional, tanh": ("tanh",),
    "per task": (),
}
TABLE_2 = {
    f"{'+'.join(pair).upper()}, {scheme}": Row(substrate(gates(pair, *arguments)), percent)
    for pair, percents in PAIRS.items()
    for (scheme, arguments), percent in zip(_SCHEMES.items(), percents, strict=True)
}

EXPERIMENTS: Mapping[str, Experiment] = {
    "table2": Experiment("Table 2: pairs of tasks on a substrate", TABLE_2, seeds=30),
    "table3": Experiment(
        "Table 3: the key results",
        {
            "substrate, tanh": UNIFORM,
            "substrate, per task": PER_TASK,
            "substrate, flat NT": FLAT,
            "direct, tanh": DIRECT_TANH,
            "direct, per task": DIRECT_PER_TASK,
            "Adam, tanh": ADAM_TANH,
            **OSCILLATORY,
            **CAPACITY,
            "two layers, tanh": TWO_LAYERS,
            **IMPLY,
            "frozen, then XOR": FROZEN,
            **THREE_INPUTS,
        },
        seeds=30,
        contrasts={
            ("substrate, per task", "substrate, tanh"): 1.0,
            ("Adam, tanh", "direct, tanh"): 0.36,
            (" & ".join(OSCILLATORY), "direct, tanh"): 0.44,
            ("4 inputs, tanh, 40 neurons", "4 inputs, tanh, 20 neurons"): 0.0,
            ("substrate, flat NT", "substrate, per task"): 1.0,
            ("two layers, tanh", "direct, tanh"): 0.36,
            ("IMPLY under sin", "IMPLY under relu"): 1.0,
            ("frozen, then XOR", "direct, per task"): 1.0,
            ("3 inputs, per task", "3 inputs, tanh"): 0.76,
        },
        ours="The IMPLY rows are seven tasks on the direct network of ten neurons.",
    ),
    "figure3": Experiment(
        "Figure 3: accuracy by task and generation", {"per task": PER_TASK}, seeds=30
    ),
    "barrier": Experiment(
        "The multi-task barrier, under tanh on a substrate",
        {
            **{
                f"{count} task(s)": Row(substrate(partial(suites.some_gates, count)), percent)
                for count, percent in {1: 100, 2: 68, 3: 34}.items()
            },
            "5 tasks": UNIFORM,
            "5 tasks, compositional NT": Row(substrate(TANH), 0),
            "5 tasks, 1,000 generations": Row(substrate(TANH, generations=1000), 0),
        },
        seeds=10,
        ours="The seeds go round the combinations of tasks, with independent NT vectors.",
    ),
    "optimizer": Experiment(
        "Optimizer independence",
        {
            "Adam 0.01, tanh": ADAM_TANH,
            "Adam 0.001, tanh": Row(Adam(TANH, DIRECT, rate=0.001), 90),
            "Adam 0.01, per task": Row(Adam(gates(), DIRECT), 100, 40),
            "Adam 0.01, tanh, 3 inputs": Row(
                Adam(five3("tanh"), DIRECT.changed(hidden=(20,))), 100, 130
            ),
            "(μ, λ), tanh": DIRECT_TANH,
            "(μ + λ), tanh": Row(direct(TANH, plus=True)),
        },
        seeds=10,
    ),
    "ablation": Experiment(
        "Ablations on a substrate",
        {
            "per task": PER_TASK,
            "uniform sin": Row(substrate(gates(FIVE, "sin")), 100, 17),
            "flat NT": FLAT,
            "flat NT with polarity": Row(substrate(gates(nt=suites.FLAT_WITH_POLARITY)), 0),
        },
        seeds=10,
    ),
    "failed": Experiment(
        "The failed approaches, and sequential evaluation",
        {
            "receptors for each task, tanh": Row(direct(TANH, receptors_per_task=True), 0),
            "blended outputs, tanh": Row(Rescored(TANH, SUBSTRATE, blend=0.5), 0),
            "sequential, per task": Row(Rescored(gates(), SUBSTRATE, sequential=True), 100),
        },
        ours="Receptors for each task are direct, as the paper's decoder has one number a neuron. "
        "A blended output is half the task's own and half the mean of all.",
    ),
    "formulation": Experiment(
        "Gain, bias and gate alone (direct, per task)",
        {
            **{
                f"{p} only": Row(direct(gates(), modulation=only(p)), 100)
                for p in ("gain", "bias", "gate")
            },
            **{
                f"{part} only, 3 inputs": Row(direct(five3(), 20, modulation=only(part)), percent)
                for part, percent in {"gain": 63.3, "bias": 100, "gate": None}.items()
            },
        },
    ),
    "activations": Experiment(
        "Oscillatory and monotonic activations (direct)",
        {
            **OSCILLATORY,
            "tanh": DIRECT_TANH,
            **{
                name: Row(direct(gates(FIVE, name)), percent)
                for name, percent in {
                    "identity": 0,
                    "leaky_relu": 20,
                    "sigmoid": 33.3,
                    "relu": 40,
                }.items()
            },
            **{
                f"{name}, 3 inputs": Row(direct(five3(name), 20), percent)
                for name, percent in {
                    "cos": 90,
                    "gcu": 90,
                    "dampened_sin": 56.7,
                    "sin(2 * x)": 40,
                }.items()
            },
        },
    ),
    "sensitivity": Experiment(
        "Modulation strength and population (direct, per task)",
        {
            **{
                f"strength {s}": Row(
                    direct(gates(), modulation=Modulation(s)), 93.3 if s < 1 else 100
                )
                for s in (0.5, 1.0, 2.0, 5.0, 10.0, 20.0)
            },
            **{
                f"population {n}": Row(direct(gates(), population=n), 100)
                for n in (100, 250, 500, 750, 1000)
            },
        },
        ours="The values between the paper's ends are ours.",
    ),
    "depth": Experiment(
        "One to five layers (direct, tanh)",
        {
            "1 layer": DIRECT_TANH,
            "2 layers": TWO_LAYERS,
            **{
                f"{n} layers": Row(
                    direct(TANH, *[10] * n, generations=100), 100 if n == 3 else None
                )
                for n in (3, 4, 5)
            },
        },
    ),
    "arity": Experiment(
        "Three to five inputs (direct)",
        {
            **THREE_INPUTS,
            **{
                f"3 inputs, per task, population {n}": Row(direct(five3(), 20, population=n), 100)
                for n in (100, 300, 1500)
            },
            **{
                f"3 inputs, tanh, population {n}": Row(
                    direct(three(3, "tanh"), 15, population=n), 50
                )
                for n in (1500, 3000)
            },
            "4 inputs, per task": Row(direct(three(4), 20), 13.3),
            "4 inputs, per task, population 1500": Row(direct(three(4), 20, population=1500), 30),
            "4 inputs, two layers, population 1500": Row(
                direct(three(4, "tanh"), 20, 20, population=1500), 73.3
            ),
            "5 inputs, per task": Row(direct(three(5), 25), 83.3),
            "5 inputs, per task, every pattern right": Row(direct(three(5), 25, threshold=1.0)),
            "5 inputs, two layers": Row(direct(three(5, "tanh"), 25, 25), 60),
            "5 inputs, tanh": Row(direct(three(5, "tanh"), 25), 0),
        },
    ),
    "capacity": Experiment(
        "Capacity and depth (direct)",
        {
            **CAPACITY,
            **{
                f"4 inputs, tanh, two layers of {n}": Row(direct(three(4, "tanh"), n, n), percent)
                for n, percent in {20: 43.3, 40: 76.7}.items()
            },
        },
    ),
    "topology": Experiment(
        "Topologies, with recurrence evaluated",
        {
            **{
                f"substrate, {name}": Row(substrate(gates(), substrate={"topology": name}), 100, 14)
                for name in TOPOLOGIES
            },
            "3 inputs, tanh": Row(direct(three(3, "tanh"), 15), 20),
            "3 inputs, tanh, recurrent": Row(direct(three(3, "tanh"), 15, recurrent=True), 80),
            "3 inputs, per task": THREE_INPUTS["3 inputs, per task"],
            "3 inputs, per task, recurrent": Row(direct(five3(), 20, recurrent=True), 100),
        },
        ours="A recurrent layer makes four synchronous updates, each fully modulated.",
    ),
    "imply": Experiment("The IMPLY barrier (direct, seven tasks)", IMPLY),
    "scaling": Experiment(
        "Six to ten tasks",
        {
            **{
                f"substrate, {n} tasks": Row(substrate(gates(TEN[:n])), 100 if n == 6 else 0)
                for n in (6, 7, 8, 10)
            },
            **{
                f"two layers, {n} tasks, {label}": Row(
                    direct(gates(TEN[:n], activation), 10, 10), percent
                )
                for n, label, activation, percent in (
                    (8, "tanh", "tanh", 100),
                    (8, "per task", None, 100),
                    (9, "tanh", "tanh", 80),
                    (10, "tanh", "tanh", 43.3),
                    (10, "per task", None, 30),
                    (10, "all different", UNIQUE_ACTIVATIONS, 0),
                )
            },
        },
    ),
    "frozen": Experiment(
        "The frozen network (direct)",
        {
            "frozen, then XOR": FROZEN,
            "retrained": Row(Frozen(gates(), DIRECT, retrain=True), 100, 2),
        },
        seeds=10,
        ours="Retraining starts from mutants of the frozen winner.",
    ),
    "continuous": Experiment(
        "Continuous tasks (direct)",
        {
            **{
                f"regression, {activation or 'per task'}": Row(
                    continuous(suites.regression, activation, population=200, threshold=0.95),
                    percent,
                )
                for activation, percent in {"tanh": 100, None: 43.3, "sin": 6.7}.items()
            },
            "Gaussian XOR, tanh": Row(continuous(suites.gaussian_xor, "tanh"), 3.3),
            "Gaussian XOR, per task": Row(continuous(suites.gaussian_xor, None), 50),
            "Gaussian XOR, two layers": Row(continuous(suites.gaussian_xor, "tanh", 2), 93.3),
            "4-class, tanh": Row(continuous(suites.four_class, "tanh"), 30),
            "4-class, per task": Row(continuous(suites.four_class, None), 100),
            "4D, tanh": Row(continuous(suites.four_dimensions, "tanh"), 0),
            "4D, per task": Row(continuous(suites.four_dimensions, None), 0),
            "4D, two layers": Row(continuous(suites.four_dimensions, "tanh", 2), 80),
        },
        ours="Regression has 50 even points, 20 neurons and the NT vectors of XOR, AND and OR. "
        "Gaussian XOR is the five gates on the 4-class suite's clusters.",
    ),
    "paired": Experiment(
        "Per-task activations against uniform sin, on the same seeds (direct)",
        {
            "3 inputs, 3 tasks, per task": Row(direct(three(3), 15), 100),
            "3 inputs, 3 tasks, sin": Row(direct(three(3, "sin"), 15), 70),
            "3 inputs, 5 tasks, per task": THREE_INPUTS["3 inputs, per task"],
            "3 inputs, 5 tasks, sin": Row(direct(five3("sin"), 20), 80),
            "Gaussian XOR, per task": Row(continuous(suites.gaussian_xor, None), 50),
            "Gaussian XOR, sin": Row(continuous(suites.gaussian_xor, "sin"), 6.7),
        },
        ours="The paper names three of its fifteen pairs; these are the three.",
    ),
    "compatibility": Experiment(
        "Task compatibility in NT space (substrate, tanh)",
        {
            **{name: row for name, row in TABLE_2.items() if name.endswith("tanh")},
            "OR+NOR, mirrored": Row(
                substrate(gates(("or", "nor"), "tanh", suites.MIRRORED)), 100, 1
            ),
        },
        seeds=30,
    ),
    "shared-noise": Experiment(
        "Direct rows again, with the authors' shared mutation noise",
        {
            name: row._replace(trial=SharedNoise(row.trial.tasks, row.trial.settings))
            for name, row in {
                "direct, tanh": DIRECT_TANH,
                **THREE_INPUTS,
                **CAPACITY,
                **IMPLY,
            }.items()
        },
        seeds=10,
        ours="Not one of the paper's experiments: a check on why the direct rows disagree.",
    ),
    "random-nt": Experiment(
        "Random NT vectors, with polarity kept (substrate, per task)",
        {f"set {n}": Row(substrate(gates(nt=suites.random_nt(n)))) for n in range(10)},
        ours="The paper's ten sets are lost. It reports that one of them solves every seed.",
    ),
}
