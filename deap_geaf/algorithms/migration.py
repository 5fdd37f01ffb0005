"""Checkpoints of format 1. They are not in ``migrations``, which this package may not import."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from deap import base

from deap_geaf.algorithms.encoding import Encoder
from deap_geaf.algorithms.individuals import IndividualStore
from deap_geaf.errors import InputError
from deap_geaf.storage import Archive

# Quoted text, which stays as it is, or the start of an expression's repr.
_QUOTED_OR_PARSE = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|\bparse\(""")

# A network of the activation search, which had no input neurons, scales or optimiser.
_NETWORK = re.compile(r"^(Network\(activations=.*, anneal=\w+)\)$")


def upgrade_checkpoint(
    archive: Archive, toolbox: base.Toolbox, store: IndividualStore, examples: Sequence[Any]
) -> dict[str, Any]:
    """A checkpoint's document in today's format. Of format 1, only the optimiser is known."""
    old = archive.document
    if archive.version > 1:
        return old

    def load(data: Any, wvalues: list[float]) -> Any:
        if hasattr(toolbox, "load_individual"):
            individual = toolbox.load_individual(data)
        elif examples:
            individual = _refill(toolbox.clone(examples[0]), data)
        else:
            raise InputError("a checkpoint of format 1 needs an example of its individuals")
        individual.fitness.wvalues = tuple(wvalues)
        return individual

    toolbox_state, step_state = old["states"]
    counts: Counter[str] = Counter()
    states = {"toolbox": _upgrade_cache(toolbox_state, counts), "step": step_state}
    return old | {
        "population": store.dump([load(*entry) for entry in old["population"]]),
        "halloffame": store.dump([load(*entry) for entry in old["halloffame"]]),
        "history": Encoder(store.catalogue).encode(old["history"]),
        "facts": {"optimiser": "adam"},
        "witnesses": [],
        "selection": {},
        "random": {"python": old["random"]},
        "counts": counts,
        "states": states | {"restart": _scores_since_restart(old["history"])},
    }


def _refill(individual: Any, values: list[Any]) -> Any:
    if hasattr(individual, "extend"):  # a list or an array.array, whose length may change
        del individual[:]
        individual.extend(values)
    else:
        individual[:] = values
    return individual


def _upgrade_cache(state: Any, counts: Counter[str]) -> Any:
    """A cache held the run's counts, and its keys were reprs, which today's keys resemble."""
    if isinstance(state, dict) and {"cache", "counts", "described"} <= state.keys():
        counts.update(state["counts"])
        state["cache"] = [(_upgrade_key(key), values, {}) for key, values in state["cache"].items()]
        state["rungs"] = [_upgrade_cache(rung, counts) for rung in state.get("rungs", ())]
    return state


def _upgrade_key(key: str) -> str:
    key = _QUOTED_OR_PARSE.sub(lambda found: found[1] or "Expression(text=", key)
    return _NETWORK.sub(r"\1, inputs=None, initial_scales=None, optimiser='adam')", key)


def _scores_since_restart(history: list[dict[str, Any]]) -> list[float]:
    """The state of the rule that restarts behaviors, which read these from the log."""
    first = max((i for i, record in enumerate(history) if "restarted" in record), default=0)
    scores = [record.get("accuracy") for record in history[first:-1]]
    return [sum(by_task.values()) for by_task in scores if isinstance(by_task, dict)]
