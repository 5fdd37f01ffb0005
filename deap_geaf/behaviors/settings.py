"""Everything that shapes a search for behaviors. A preset is one set of these values."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.resources import files
from typing import Any, Literal, Self

from deap_geaf.behaviors.network import Modulation
from deap_geaf.behaviors.tasks.grading import AGGREGATIONS
from deap_geaf.behaviors.tasks.patterns import LOSSES
from deap_geaf.cppn.config import DEFAULTS, Config
from deap_geaf.errors import InputError, check_choice, check_range
from deap_geaf.searching import Measure
from deap_geaf.substrate.design import has_variance_mask

OBJECTIVES: Mapping[str, Mapping[Measure, float]] = {
    "accuracy": {"score": 1},
    "accuracy_then_loss": {"score": 1, "loss": -1},
    "loss": {"closeness": 1},
}

MAX_EPISODES = 1024
_LINK_COST = 0.01

_OF_DIRECT = ("hidden", "recurrent", "receptors_per_task", "adapt_step", "parents", "plus")
#: The kinds of genome that read a setting, where not all do, and how to say so.
_READERS = {
    **dict.fromkeys(_OF_DIRECT, ({"direct"}, "the direct encoding")),
    "step": ({"direct", "waves"}, "the direct encoding, or strategy='cma'"),
    **dict.fromkeys(("substrate", "tied", "cppn"), ({"substrate", "waves"}, "a substrate")),
    **dict.fromkeys(("nudges", "speciation"), ({"substrate", "neat"}, "genomes in species")),
    **dict.fromkeys(
        ("strategy", "modulation", "grammar", "task_crossover"),
        ({"direct", "substrate", "waves"}, "a modulated network"),
    ),
    "neat": ({"neat"}, "plain NEAT"),
}

#: Short waves give neighbouring neurons different traits, where a smooth pattern would make them
#: near-copies. Such a CPPN is sensitive, so it mutates gently.
WAVES = {
    "output_activation": "plain_sin",
    "weight_init_stdev": 3.0,
    "bias_init_stdev": 3.0,
    "weight_mutate_rate": 0.4,
    "bias_mutate_rate": 0.4,
    "weight_replace_rate": 0.02,
    "bias_replace_rate": 0.02,
    "activation_mutate_rate": 0.03,
    "conn_add_prob": 0.1,
    "conn_delete_prob": 0.1,
    "node_add_prob": 0.05,
    "node_delete_prob": 0.05,
}
#: The paper's CPPN. Its patterns mean the same between a grid's neurons as at them.
SMOOTH = {name: DEFAULTS.get(name) for name in WAVES} | {"output_activation": "plain_tanh"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How the network is encoded, scored and evolved.

    Attributes:
        encoding: ``substrate``: a CPPN draws the network. ``direct``: the genome is its weights.
            ``neat``: the genome is the network, of any structure, and nothing is modulated.
        substrate: Arguments for ``substrate.Substrate``, coordinates included. The depth of
            ``emr`` discovery is 1 unless it is given.
        tied: The paper's decoder: no biases, and receptors and gain from the weight pattern.
            Otherwise each has a CPPN output of its own.
        cppn: Arguments for ``cppn.Config``. Those left out are as in ``WAVES``, or where the inputs
            are a grid, ``SMOOTH``.
        neat: Plain NEAT: arguments for ``cppn.Config``. By default hidden nodes have ``tanh``, and
            outputs are linear.
        link_cost: What the fitness loses if a network has all the links that its substrate can
            hold, or for plain NEAT, those of a new genome. Fewer cost their share.
        nudges: The share of CPPN mutations that only move weights, by a step of random size.
        speciation: Arguments for ``algorithms.eaSpeciated``.
        hidden: Direct: the neurons of each hidden layer.
        strategy: ``truncation`` mutates the best individuals. ``cma`` is separable CMA-ES on the
            weights and NT vectors; a substrate's CPPN then has a fixed layer of sine nodes.
        recurrent: Direct: link each layer's neurons to each other.
        receptors_per_task: Direct: give each task receptors of its own.
        step: Of a vector: the deviation of the mutation's noise; for ``cma``, at the start.
        adapt_step: Direct: each individual carries a step of its own, which evolves.
        parents: Direct: the share of the population that has offspring.
        plus: Direct: parents compete with their offspring, (μ + λ) and not (μ, λ).
        gradient_steps: Direct: Adam steps in each evaluation, whose result offspring inherit. With
            any, this is no longer pure evolution.
        memory: For episodes, and a fitness function that steps. ``recurrent`` links hidden neurons
            to each other; ``plastic`` lets the links to the outputs learn by an evolved rule.
        episodes: The episodes of each task that a network plays in a generation. By default 8 in a
            JAX environment, and 2 in others.
        modulation: How NT vectors act.
        grammar: The BNF text for the activations that evolve.
        task_crossover: A child takes each task's genes from the parent that does it better.
        aggregation: How the tasks' scores become one: ``product``, ``min`` or ``mean``.
        objective: ``accuracy`` selects on that aggregate; ``accuracy_then_loss`` orders equal ones
            by the loss; ``loss`` selects on the loss, with solved networks first. By default the
            last where tasks evolve or links have a cost, else the second.
        loss: ``balanced`` is a log-loss in which classes count alike; ``margin`` is that, on
            logits scaled to one size; ``squared`` is the MSE. By default ``margin`` where tasks
            evolve, else ``balanced``.
        patience: Start again after this many generations without a higher sum of scores.
        threshold: The score at which a task is solved. By default 1, or none for a fitness
            function of your own.
    """

    encoding: Literal["substrate", "direct", "neat"] = "substrate"
    substrate: Mapping[str, Any] = field(default_factory=dict)
    tied: bool = False
    cppn: Mapping[str, Any] = field(default_factory=dict)
    neat: Mapping[str, Any] = field(default_factory=dict)
    link_cost: float = 0.0
    nudges: float = 0.5
    speciation: Mapping[str, Any] = field(default_factory=dict)
    hidden: tuple[int, ...] = (10,)
    strategy: Literal["truncation", "cma"] = "truncation"
    recurrent: bool = False
    receptors_per_task: bool = False
    step: float = 0.3
    adapt_step: bool = True
    parents: float = 0.05
    plus: bool = False
    gradient_steps: int = 0
    memory: Literal["recurrent", "plastic"] | None = None
    episodes: int | None = None
    modulation: Modulation = field(default_factory=Modulation)
    grammar: str = (files(__package__) / "default.bnf").read_text(encoding="utf-8")
    task_crossover: bool = True
    aggregation: Literal["product", "min", "mean"] = "product"
    objective: Literal["accuracy", "accuracy_then_loss", "loss"] | None = None
    loss: Literal["margin", "balanced", "squared"] | None = None
    patience: int | None = 20
    threshold: float | None = None
    population: int = 750
    generations: int = 300

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "hidden", (self.hidden,) if isinstance(self.hidden, int) else tuple(self.hidden)
        )
        check_choice("encoding", self.encoding, ("substrate", "direct", "neat"))
        check_choice("strategy", self.strategy, ("truncation", "cma"))
        check_choice("memory", self.memory, ("recurrent", "plastic", None))
        check_range("episodes", 1 if self.episodes is None else self.episodes, 1, MAX_EPISODES)
        check_choice("aggregation", self.aggregation, AGGREGATIONS)
        check_choice("objective", self.objective, (*OBJECTIVES, None))
        check_choice("loss", self.loss, (*LOSSES, None))
        check_range("link_cost", self.link_cost, 0, 1)
        check_range("population", self.population, 2)
        for name in ("generations", "gradient_steps", "step", "nudges", "parents"):
            check_range(name, getattr(self, name), 0)
        check_range("the number of hidden layers", len(self.hidden), 1, 16)
        for width in self.hidden:
            check_range("a layer's width", width, 1, 1024)
        if self.gradient_steps and self.encoding != "direct":
            raise InputError("gradient steps need the direct encoding")

    @property
    def genome(self) -> str:
        """Its kind: the encoding's name, or ``waves`` for the CPPNs that CMA-ES evolves."""
        return "waves" if (self.encoding, self.strategy) == ("substrate", "cma") else self.encoding

    def check_all_apply(self) -> None:
        """Refuse settings that only another encoding reads."""
        if names := self._changed(self._unread):
            readers = _READERS[names[0]][1]
            raise InputError(f"{names[0]}: only for {readers}, not encoding={self.encoding!r}")
        if self.encoding != "neat" and self.strategy == "cma":
            self.refuse_changed(("adapt_step", "parents", "plus"), "not for strategy='cma'")
            check_range("the population of CMA-ES", self.population, 5)
            if self.gradient_steps or not self.step:
                raise InputError("strategy='cma' takes no gradient steps, and a step above 0")

    def refuse_changed(self, unread: Sequence[str], cause: str) -> None:
        """Refuse settings that nothing will read, unless they are just as a preset has them."""
        if names := self._changed(unread):
            raise InputError(f"{' and '.join(names)}: {cause}")

    def to_json(self) -> dict[str, Any]:
        """The settings that the encoding reads."""
        return {name: value for name, value in asdict(self).items() if name not in self._unread}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        return cls(**{**saved, "modulation": Modulation(*saved.get("modulation", ()))})

    def changed(self, **changes: Any) -> Self:
        """A copy with other values, in which dictionaries are merged.

        Choosing another discovery, or sheets without one, drops the depth.
        """
        for name in {"substrate", "cppn", "neat", "speciation"} & changes.keys():
            kept = dict(getattr(self, name))
            if not has_variance_mask(changes[name]):
                kept.pop("depth", None)
            changes[name] = {**kept, **changes[name]}
        return replace(self, **changes)

    def with_config(self, config: Config) -> Self:
        """A copy with the genome, the species and the population of a neat-python file."""
        genome = {"neat" if self.encoding == "neat" else "cppn": config.settings}
        population = config.population or self.population
        species = {"strategy": "truncation", "nudges": 0.0, "speciation": config.speciation}
        return self.changed(**genome, **species, population=population)

    def sparse(self) -> Self:
        """A copy with a cost for links, in which a substrate's CPPN says which of them exist."""
        if self.encoding != "substrate":
            return self.changed(link_cost=_LINK_COST)
        return self.changed(
            link_cost=_LINK_COST, substrate={"expression": "output", "locality": "x"}
        )

    @property
    def _unread(self) -> list[str]:
        return [name for name, (kinds, _) in _READERS.items() if self.genome not in kinds]

    def _changed(self, names: Sequence[str]) -> list[str]:
        """Those that differ from the nearest preset's, with or without a substrate's defaults."""
        presets = [*PRESETS.values(), TABLES, CONTROL, NEAT]
        presets += [replace(one, substrate={"depth": 1}, cppn=WAVES) for one in presets]
        changes = ([n for n in names if getattr(self, n) != getattr(one, n)] for one in presets)
        return min(changes, key=len)


#: The settings named ``default`` and ``paper``.
PRESETS: Mapping[str, Settings] = {
    "default": Settings(),
    "paper": Settings(
        substrate={"depth": 4},
        tied=True,
        nudges=0.0,
        cppn=SMOOTH,
        speciation={"cxpb": 1.0, "survival": 0.2, "threshold": 2.5, "stagnation": 40, "elites": 15},
        adapt_step=False,
        parents=0.1,
        objective="accuracy",
        patience=None,
        generations=100,
    ),
}

#: For tasks with many rows and inputs, where mutation alone learns too slowly.
TABLES = Settings(
    encoding="direct",
    hidden=(32,),
    step=0.01,
    adapt_step=False,
    parents=0.25,
    plus=True,
    gradient_steps=25,
    modulation=Modulation(strength=1.0),
    objective="loss",
    loss="balanced",
    patience=None,
    population=8,
    generations=12,
)

#: For episodes, and other fitness functions with a smooth score.
CONTROL = Settings(
    encoding="direct",
    strategy="cma",
    hidden=(12,),
    modulation=Modulation(strength=0.5, signed=True),
    grammar=(files(__package__) / "control.bnf").read_text(encoding="utf-8"),
    aggregation="mean",
    patience=50,
    population=64,
    generations=3000,
)

#: For tasks with descriptions. A modulated gain fits the trained ones, and misses those between.
DESCRIBED = CONTROL.changed(modulation=Modulation(strength=1.0, gain=False))

#: For few links on tasks with data.
SPARSE = CONTROL.changed(
    encoding="substrate", aggregation="product", loss="balanced", patience=150, generations=4000
).sparse()

#: Plain NEAT, as neat-python runs it: every child has two parents, and there are no restarts.
NEAT = Settings(
    encoding="neat",
    nudges=0.0,
    speciation={"cxpb": 1.0, "survival": 0.2},
    aggregation="mean",
    patience=None,
    population=150,
)
