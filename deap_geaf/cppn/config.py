"""neat-python's genome settings, from keywords or from one of its files."""

import configparser
import random
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from neat.genes import DefaultConnectionGene, DefaultNodeGene
from neat.genome import DefaultGenomeConfig

from deap_geaf.cppn.functions import ACTIVATIONS
from deap_geaf.cppn.mutation import NEW_KEYS
from deap_geaf.cppn.rates import Rates
from deap_geaf.cppn.unscaled import UNSCALED
from deap_geaf.errors import InputError, check_choice, check_range
from deap_geaf.storage import StrPath

_NODE_KEYS = 2**30


def _attribute(name: str, mean: float, stdev: float, mutate: float, replace: float) -> Any:
    return {
        f"{name}_init_mean": mean,
        f"{name}_init_stdev": stdev,
        f"{name}_min_value": -30.0,
        f"{name}_max_value": 30.0,
        f"{name}_mutate_power": 0.5 if mutate else 0.0,
        f"{name}_mutate_rate": mutate,
        f"{name}_replace_rate": replace,
    }


#: The neuromodulation paper's rates, under neat-python's names.
DEFAULTS: Mapping[str, Any] = {
    "num_inputs": 5,
    "num_outputs": 1,
    "num_hidden": 0,
    "feed_forward": True,
    "initial_connection": "full_direct",
    "activation_default": "random",
    "activation_options": "plain_tanh plain_sin plain_gauss",
    "activation_mutate_rate": 0.5,
    "aggregation_default": "sum",
    "aggregation_options": "sum",
    "aggregation_mutate_rate": 0.0,
    "enabled_default": True,
    "enabled_mutate_rate": 0.01,
    "compatibility_disjoint_coefficient": 1.0,
    "compatibility_weight_coefficient": 0.5,
    "conn_add_prob": 0.5,
    "conn_delete_prob": 0.5,
    "node_add_prob": 0.2,
    "node_delete_prob": 0.2,
    "single_structural_mutation": False,  # left out, neat-python reads its own "false" as true
    **_attribute("weight", 0.0, 1.0, 0.8, 0.1),
    **_attribute("bias", 0.0, 1.0, 0.7, 0.1),
    **_attribute("response", 1.0, 0.0, 0.0, 0.0),
}

# From a file's other sections to the arguments of `eaSpeciated`.
_SPECIATION = {
    ("DefaultSpeciesSet", "compatibility_threshold"): ("threshold", float),
    ("DefaultStagnation", "max_stagnation"): ("stagnation", int),
    ("DefaultReproduction", "elitism"): ("elites", int),
    ("DefaultReproduction", "survival_threshold"): ("survival", float),
}


class EdgeInnovations:
    """Numbers a link by its two ends, so that no tracker has to be shared, reset or saved."""

    @staticmethod
    def get_innovation_number(source: int, target: int, _: str = "") -> int:
        return (source + _NODE_KEYS) * _NODE_KEYS + target


class Config(DefaultGenomeConfig):
    """A neat-python genome configuration. It holds no state, so any process can use a copy.

    neat-python's ``tanh``, ``sin`` and ``gauss`` scale their argument. The unscaled ones are
    ``plain_tanh``, ``plain_sin`` and ``plain_gauss``.

    Args:
        output_activation: An activation that the output nodes always keep.
        max_growth: The most nodes and links that a genome may have beyond those of a new, fully
            connected one. By default there is no bound, as in neat-python.
        settings: Any item of a file's ``[DefaultGenome]`` section; see ``DEFAULTS`` for the rest.
    """

    def __init__(
        self, output_activation: str | None = None, max_growth: int | None = None, **settings: Any
    ) -> None:
        #: What rebuilds this configuration, as ``Config(**config.settings)``.
        self.settings = {"output_activation": output_activation, **DEFAULTS, **settings}
        self.settings |= {} if max_growth is None else {"max_growth": int(max_growth)}
        self.output_activation, self.max_growth = output_activation, self.settings.get("max_growth")
        #: From a file: its population size and seed, the fitness at which it stops, its arguments
        #: for ``eaSpeciated``, and the names of its items that have no counterpart here.
        self.population: int | None = None
        self.seed: int | None = None
        self.target: float | None = None
        self.speciation: dict[str, Any] = {}
        self.unused: list[str] = []
        texts = {name: _text(value) for name, value in {**DEFAULTS, **settings}.items()}
        genes = {"node_gene_type": DefaultNodeGene, "connection_gene_type": DefaultConnectionGene}
        try:
            super().__init__(texts | genes, "DefaultGenome")
        except (RuntimeError, AssertionError, ValueError) as error:
            cause = str(error) or f"unknown initial_connection {texts['initial_connection']!r}"
            raise InputError(f"invalid CPPN setting: {cause}") from None
        self.innovation_tracker = EdgeInnovations()
        for function in UNSCALED:
            self.add_activation(function.__name__, function)
        self._check(settings)

    def __setattr__(self, name: str, value: object) -> None:
        self.__dict__.pop("rates", None)  # a script may change a rate between generations
        super().__setattr__(name, value)

    @cached_property
    def rates(self) -> Rates:
        """The settings as the compiled operators read them."""
        return Rates.of(self)

    @classmethod
    def from_file(cls, path: StrPath, **overrides: Any) -> Self:
        """Read a neat-python configuration file. What it leaves out takes our defaults."""
        parser = configparser.ConfigParser(inline_comment_prefixes="#;", interpolation=None)
        try:
            parser.read_string(Path(path).read_text(encoding="utf-8-sig"), str(path))
            sections = [name for name in parser if name.endswith(("Genome", "CPPN"))]
            if not sections:
                raise InputError("it has no [DefaultGenome] section")
            settings: dict[str, Any] = {**parser[sections[0]], **overrides}
            config = cls(**settings)
            parser.remove_section(sections[0])
            config._read_search(parser)
        except (configparser.Error, ValueError) as error:
            raise InputError(f"{path}: {' '.join(str(error).split())}") from None
        return config

    def get_new_node_key(self, nodes: Mapping[int, Any]) -> int:
        """A random key, where neat-python counts: a counter would have to be shared and saved."""
        key = random.randrange(self.num_outputs, NEW_KEYS)
        while key in nodes:
            key += 1
        return key

    def _read_search(self, parser: configparser.ConfigParser) -> None:
        def take(section: str, name: str, kind: Callable[[str], Any]) -> Any:
            text = parser.get(section, name, fallback="none")
            if parser.has_section(section):
                parser.remove_option(section, name)
            return None if text.lower() == "none" else kind(text)

        self.population, self.seed = take("NEAT", "pop_size", int), take("NEAT", "seed", int)
        for item, (name, kind) in _SPECIATION.items():
            if (value := take(*item, kind)) is not None:
                self.speciation[name] = value
        is_endless = parser.getboolean("NEAT", "no_fitness_termination", fallback=False)
        if is_endless or parser.get("NEAT", "fitness_criterion", fallback="max") == "max":
            for name in ("fitness_criterion", "no_fitness_termination"):
                take("NEAT", name, str)
            target = take("NEAT", "fitness_threshold", float)
            self.target = None if is_endless else target
        self.unused = [name for section in parser.sections() for name in parser[section]]

    def _check(self, settings: Mapping[str, Any]) -> None:
        if unknown := settings.keys() - {parameter.name for parameter in self._params}:
            raise InputError(f"unknown CPPN setting {min(unknown)!r}")
        check_range("max_growth", self.max_growth or 0, 0)
        check_range("num_inputs", self.num_inputs, 1)
        check_range("num_outputs", self.num_outputs, 1)
        check_choice("CPPN activation", self.output_activation or "tanh", ACTIVATIONS)
        Rates.of(self)  # which checks the rest


def _text(value: Any) -> str:
    return " ".join(value if isinstance(value, list | tuple) else str(value).split())
