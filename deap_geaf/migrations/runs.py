"""The ``run.json`` of format 1."""

import json
from importlib.resources import files
from typing import Any

_NEW_OPTIONS = {
    "test",
    "groups",
    "order",
    "na",
    "delimiter",
    "quotes",
    "day_first",
    "metric",
    "class_weight",
    "loss",
    "log_target",
    "input_grammar",
    "env",
    "memory",
    "episodes",
    "threshold",
    "sparse",
}


def upgrade_request(request: dict[str, Any]) -> dict[str, Any]:
    """A run's request in today's format.

    Format 1 named its preset, so the presets are kept as they were then. Its table is read and
    parted as it was, since the checkpoint's scores belong to those inputs and rows.
    """
    command, options = request["command"], request["options"]
    if command == "reproduce":
        return request
    options |= dict.fromkeys(_NEW_OPTIONS - options.keys())
    if request["format"] > 1:
        return request
    preset = options["preset"]
    on_a_table = command == "behaviors" and options["data"] and options["encoding"] != "substrate"
    name = f"{command} {'tables' if on_a_table and preset == 'default' else preset}"
    request["settings"] = json.loads((files(__package__) / "presets1.json").read_bytes())[name]
    options |= {"shuffle": False}
    if options.get("discovery") == "quadtree" and options["depth"] is None:
        options["depth"] = 3  # the default then
    if "identity" in request:  # else it has not begun, and may as well be read today's way
        request["first_format"] = 1
        request["identity"]["split"] = "random rows" if options["data"] else None
        if command == "behaviors":
            from deap_geaf.cppn.config import DEFAULTS

            cppn, speciation = request["identity"]["config"]
            request["identity"]["config"] = options["config"] and [{**DEFAULTS, **cppn}, speciation]
    return request | {"format": 2}
