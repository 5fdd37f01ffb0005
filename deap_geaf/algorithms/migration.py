"""Checkpoints of format 1. They are not in ``migrations``, which this package may not import."""

import re
from collections.abc import Sequence
from typing import Any

from deap import base

from deap_geaf.algorithms.encoding import Encoder
from deap_geaf.algorithms.individuals import IndividualStore
from deap_geaf.errors import InputError
from deap_geaf.storage import Archive

# Quoted text, which stays as it is, or the start of an expression's repr.
_QUOTED_OR_PARSE = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|\bparse\(""")


def upgrade_checkpoint(
    archive: Archive, toolbox: base.Toolbox, store: IndividualStore, examples: Sequence[Any]
) -> dict[str, Any]:
    """A checkpoint's document in today's format. One of format 1 knows no facts of its run."""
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
    return old | {
        "population": store.dump([load(*entry) for entry in old["population"]]),
        "halloffame": store.dump([load(*entry) for entry in old["halloffame"]]),
        "history": Encoder(store.catalogue).encode(old["history"]),
        "facts": {},
        "witnesses": [],
        "selection": {},
        "random": {"python": old["random"]},
        "states": {"toolbox": _with_content_keys(toolbox_state), "step": step_state},
    }


def _refill(individual: Any, values: list[Any]) -> Any:
    if hasattr(individual, "extend"):  # a list or an array.array, whose length may change
        del individual[:]
        individual.extend(values)
    else:
        individual[:] = values
    return individual


def _with_content_keys(state: Any) -> Any:
    """A cache's keys were reprs. For plain values and dataclasses, today's keys read the same."""
    if isinstance(state, dict) and {"cache", "counts", "described"} <= state.keys():
        state["cache"] = {
            _QUOTED_OR_PARSE.sub(lambda found: found[1] or "Expression(text=", key): values
            for key, values in state["cache"].items()
        }
        for rung in state.get("rungs", ()):
            _with_content_keys(rung)
    return state
