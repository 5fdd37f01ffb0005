"""A configuration's rates, in a form that Numba reads."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from deap_geaf.cppn.functions import ACTIVATIONS, AGGREGATIONS
from deap_geaf.errors import check_choice, check_range

_ITEMS = (
    *("init_mean", "init_stdev", "min_value", "max_value"),
    *("mutate_power", "mutate_rate", "replace_rate"),
)
_NUMBER = np.dtype([(name, "f8") for name in (*_ITEMS, "is_uniform")])
_NUMBERS = ("weight", "bias", "response", "time_constant")
#: Places in ``Rates.numbers``.
WEIGHT, BIAS, RESPONSE, TIME_CONSTANT = range(4)
#: For a default that is drawn anew for each gene.
RANDOM = -1

_TRUTHS = {"random": RANDOM, "none": RANDOM}
_TRUTHS |= dict.fromkeys(("1", "on", "yes", "true"), 1) | dict.fromkeys(
    ("0", "off", "no", "false"), 0
)


class Choice(NamedTuple):
    """A node's activation, or its aggregation, by code."""

    default: int
    options: np.ndarray
    mutate_rate: float


class Rates(NamedTuple):
    """The items of a ``Config`` that mutation reads."""

    inputs: int
    outputs: int
    feed_forward: bool
    max_genes: float
    #: As ``sources_in_order`` has them where there is no hidden node.
    input_keys: np.ndarray
    #: Of adding a node, deleting one, adding a link, and deleting one.
    structure: np.ndarray
    is_single: bool
    is_surer: bool
    numbers: np.ndarray
    activation: Choice
    aggregation: Choice
    output_activation: int
    enabled_default: int
    #: Of drawing anew whether a link is enabled: if it is not, and if it is.
    toggle: tuple[float, float]

    @classmethod
    def of(cls, config: Any) -> Self:
        changes = ("node_add", "node_delete", "conn_add", "conn_delete")
        odds = np.array([getattr(config, f"{change}_prob") for change in changes], float)
        outputs = np.arange(config.num_outputs, dtype=np.int64).tobytes()
        enabled, fixed = str(config.enabled_default).lower(), config.output_activation
        check_choice("enabled_default", enabled, _TRUTHS)
        additions = config.enabled_rate_to_true_add, config.enabled_rate_to_false_add
        to_true, to_false = (float(config.enabled_mutate_rate + more) for more in additions)
        return cls(
            config.num_inputs,
            config.num_outputs,
            bool(config.feed_forward),
            _max_genes(config),
            np.array(sources_in_order(outputs, config.num_inputs, config.num_outputs)),
            odds / max(1, odds.sum()) if config.single_structural_mutation else odds,
            bool(config.single_structural_mutation),
            bool(config.check_structural_mutation_surer()),
            np.array([_number(config, name) for name in _NUMBERS], _NUMBER),
            _choice(config, "activation", ACTIVATIONS),
            _choice(config, "aggregation", AGGREGATIONS),
            ACTIVATIONS.index(fixed) if fixed else RANDOM,
            _TRUTHS[enabled],
            (to_true, to_false),
        )


@lru_cache(maxsize=2**12)
def sources_in_order(nodes: bytes, inputs: int, outputs: int) -> list[int]:
    """The keys that a new link may begin at, in the order of neat-python's set of them."""
    keys = dict.fromkeys(np.frombuffer(nodes, np.int64).tolist())
    return list(set(keys) - set(range(outputs)) | set(range(-1, -1 - inputs, -1)))


def _max_genes(config: Any) -> float:
    if config.max_growth is None:
        return math.inf
    nodes = config.num_hidden + config.num_outputs
    links = config.num_inputs * nodes + config.num_hidden * config.num_outputs
    return float(nodes + links + (0 if config.feed_forward else nodes) + config.max_growth)


def _number(config: Any, name: str) -> tuple[float, ...]:
    kind = getattr(config, f"{name}_init_type").lower()
    check_choice(f"{name}_init_type", kind, ("gaussian", "gauss", "normal", "uniform"))
    return *(getattr(config, f"{name}_{item}") for item in _ITEMS), kind == "uniform"


def _choice(config: Any, name: str, known: Sequence[str]) -> Choice:
    default, options = getattr(config, f"{name}_default"), getattr(config, f"{name}_options")
    is_random = default.lower() in ("random", "none")
    for option in options if is_random else (*options, default):
        check_choice(f"CPPN {name}", option, known)
    check_range(f"the number of {name}_options", len(options), 1)
    codes, rate = np.array([*map(known.index, options)]), getattr(config, f"{name}_mutate_rate")
    return Choice(RANDOM if is_random else known.index(default), codes, float(rate))
