"""Which run a checkpoint belongs to."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from deap import base

from deap_geaf.algorithms.batching import registered
from deap_geaf.algorithms.content import spell
from deap_geaf.errors import InputError
from deap_geaf.fitness import finite_or_worst
from deap_geaf.seeding import present_seed, preserving_random, random_states
from deap_geaf.storage import to_plain

#: JSON data by name. None stands for what is not known, and is never compared.
Facts = Mapping[str, object]

_OPERATORS = ("select", "mate", "mutate")
# Another processor may round a fitness differently.
_TOLERANCE = 1e-5


def facts_of(population: Sequence[Any], toolbox: base.Toolbox) -> Facts:
    """What shows of a run before it begins: all but its algorithm, and never its budget."""
    # A population that an earlier call has evolved may have changed its size since.
    is_new = not any(individual.fitness.valid for individual in population)
    facts: dict[str, object] = {
        "objectives": list(population[0].fitness.weights),
        "population": len(population) if is_new else None,
        "seed": present_seed(),
    }
    for alias in _OPERATORS:
        if operator := getattr(toolbox, alias, None):
            facts[alias] = name_of(operator)
            arguments = getattr(operator, "keywords", {}).items()
            facts |= {f"{name} of {alias}": v for name, v in arguments if _is_plain(v)}
    evaluator = registered(toolbox.evaluate)
    if hasattr(evaluator, "identify"):
        facts |= {name: v for name, v in evaluator.identify().items() if v is not None}
    return facts


def facts_of_settings(settings: Mapping[str, object]) -> Facts:
    """A fact for each field of a search's ``Settings``, but for its budget of generations."""
    values = json.loads(json.dumps(settings, default=spell))
    del values["generations"]
    # In a list, since None is a known value here.
    return {f"setting {name}": [value] for name, value in values.items()}


def name_of(function: Callable[..., object]) -> str:
    """The name of a function, or of a callable object's class."""
    while isinstance(function, partial):
        function = function.func
    return getattr(function, "__name__", type(function).__name__)


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | float | str)


def check_unchanged(run: Path, saved: Mapping[str, Any], present: Mapping[str, Any]) -> None:
    """Refuse to resume a run whose identity, once read back from JSON, is another now."""
    present = json.loads(json.dumps(present, default=to_plain))
    if changed := [name for name in {**saved, **present} if saved.get(name) != present.get(name)]:
        raise InputError(f"cannot resume {run}: the {' and '.join(changed)} changed")


def check_facts(run: Path, saved: Facts, present: Facts) -> None:
    """Refuse to resume a run where a fact that is known of both differs."""
    known = [name for name in saved if saved[name] is not None and present.get(name) is not None]
    check_unchanged(run, {n: saved[n] for n in known}, {n: present[n] for n in known})


def check_witnesses(run: Path, witnesses: Callable[[], list[Any]], toolbox: base.Toolbox) -> None:
    """Refuse to resume a run whose saved individuals now get another fitness.

    That is all that shows of the data inside a plain function. A noisy one shows nothing.
    """
    saved = [individual.fitness.values for individual in witnesses()]
    if not saved:
        return
    with preserving_random():
        before = random_states()
        values = _evaluate_anew(witnesses(), toolbox)
        if np.allclose(values, saved, rtol=_TOLERANCE, atol=0):
            return
        if random_states() != before or _evaluate_anew(witnesses(), toolbox) != values:
            return
    raise InputError(
        f"cannot resume {run}: the data or the fitness function changed, since its first "
        "individuals now get another fitness"
    )


def _evaluate_anew(individuals: list[Any], toolbox: base.Toolbox) -> list[tuple[float, ...]]:
    """The toolbox's caches and counters are left as they were."""
    for individual in individuals:
        del individual.fitness.values
    state = json.dumps(getattr(toolbox, "dump_state", dict)(), default=to_plain)
    results = list(toolbox.map(toolbox.evaluate, individuals))
    if hasattr(toolbox, "load_state"):
        toolbox.load_state(json.loads(state))
    return [finite_or_worst(values, individuals[0].fitness.weights) for values in results]
