"""The settings that suit some tasks, and the tasks as an encoding sees them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from deap_geaf.behaviors.settings import CONTROL, DESCRIBED, SMOOTH, WAVES, Settings
from deap_geaf.behaviors.tasks import Task
from deap_geaf.substrate import Grid
from deap_geaf.substrate.design import CPPN_INPUTS, discovery_settings, has_variance_mask


def settings_for_episodes(tasks: Sequence[Task]) -> Settings:
    return DESCRIBED if any(task.description for task in tasks) else CONTROL


def completed(settings: Settings, tasks: Sequence[Task]) -> Settings:
    """With what the user has left out of a substrate and its CPPN."""
    if settings.encoding != "substrate":
        return settings
    substrate = {**_for_pictures(settings, tasks), **settings.substrate}
    sees_a_grid = isinstance(substrate.get("inputs"), Grid | Mapping)
    cppn: Mapping[str, Any] = SMOOTH if sees_a_grid else WAVES
    if settings.genome == "waves":
        cppn = {"num_hidden": 24, "weight_init_stdev": 2.0 if sees_a_grid else 8.0}
        if not discovery_settings(substrate):  # CMA-ES cannot follow neurons that come and go
            substrate.setdefault("hidden", (16, 8))
    if has_variance_mask(substrate):
        substrate.setdefault("depth", 1)
    return replace(settings, substrate=substrate, cppn={**cppn, **settings.cppn})


def as_modulated(tasks: Sequence[Task], settings: Settings) -> list[Task]:
    """Where there is nothing to modulate, tasks have no NT vector or activation to evolve."""
    hidden = settings.substrate.get("hidden")
    has_no_hidden = isinstance(hidden, list | tuple) and not hidden
    if settings.encoding == "neat" or has_no_hidden:
        return [replace(task, nt=(0, 0, 0, 1), activation="x") for task in tasks]
    return list(tasks)


def _for_pictures(settings: Settings, tasks: Sequence[Task]) -> dict[str, Any]:
    """Pictures are a grid of inputs, and another grid reads a location straight from it."""
    picture, *others = {task.picture for task in tasks} or {None}
    if others or not picture:
        return {}
    usual: dict[str, Any] = {"inputs": Grid(picture)}
    if "num_inputs" not in settings.cppn:
        usual["cppn_inputs"] = tuple(CPPN_INPUTS)
    if any(task.kind == "location" for task in tasks):
        usual["outputs"] = Grid(picture[:2])
        if len(tasks) == 1 and not discovery_settings(settings.substrate):
            usual["hidden"] = ()
    return usual
