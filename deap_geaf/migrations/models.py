"""Models of format 1."""

from typing import Any

from deap_geaf.data.columns.categories import Category
from deap_geaf.data.columns.numbers import Number
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.storage import Archive, check_shape

#: Format 1 read ``5%`` as 5, kept no number format, and scaled by all values.
NUMBER = Number(grouped=None, percent=1.0, robust=False)

# It kept no training values, so a centre this many spreads from 0 stands for too coarse a float32.
_PRECISE_BEYOND = 3000


def upgrade_model(archive: Archive) -> Archive:
    """A model's archive in today's format."""
    if archive.version == 1:
        for owner in archive.document.get("tasks", [archive.document]):
            owner["preprocessor"] = owner["preprocessor"] and _with_types(owner["preprocessor"])
        _widen_controllers(archive)
        if archive.kind == "activations model":
            return _part_members(archive)
        if drawing := archive.document["drawing"]:
            drawing |= _describe_substrate(drawing, archive)
    return archive


def _describe_substrate(drawing: dict[str, Any], archive: Archive) -> dict[str, Any]:
    """It had one hidden sheet. Its topology was not kept, so all links within it count."""
    inputs, hidden, outputs = (len(drawing[kind]) for kind in ("inputs", "hidden", "outputs"))
    within = hidden if "0/0/recurrent" in archive.arrays else 0
    return {
        "features": ["x1", "y1", "x2", "y2", "1"],
        "traits": ["weight", "bias", "DA", "5HT", "NE", "gain"],
        "possible_links": hidden * (inputs + within + outputs),
    }


def _part_members(archive: Archive) -> Archive:
    """An activations model had one network, whose members' weights were stacked."""
    old, arrays = archive.document, dict[str, Any]()
    for name, stacked in archive.arrays.items():
        check_shape(name, stacked, len(old["members"]), *stacked.shape[1:])
        arrays |= {f"{i}/{name}": weights for i, weights in enumerate(stacked)}
    members = [
        {
            "settings": old["network"],
            "network": {"expressions": old["expressions"], "inputs": None},
            "fitted": {"expressions": expressions, "inputs": None},
        }
        for expressions in old["members"]
    ]
    return archive._replace(document=old | {"members": members}, arrays=arrays)


def _widen_controllers(archive: Archive) -> None:
    """Where no task has classes for the further outputs, they are a controller's."""
    tasks = archive.document.get("tasks", ())
    if tasks and all(task["kind"] != "multiclass" and not task["preprocessor"] for task in tasks):
        width = archive.arrays["0/readout"].shape[2]
        for task in tasks if width > 1 else ():
            kind = "bounded" if task["kind"] == "binary" else task["kind"]
            task |= {"kind": kind, "width": width, "target": {"classes": []}}


def _with_types(old: dict[str, Any]) -> dict[str, Any]:
    types: dict[int, Any] = dict.fromkeys(old["numeric"], NUMBER)
    for position, levels in zip(old["text"], old["categories"], strict=True):
        types[position] = Category(levels, "caseless")
    scales = enumerate(zip(old["mean"], old["scale"], strict=True))
    return Preprocessor(
        types=[types[position] for position in range(len(types))],
        cycles=[],
        precise=[i for i, (mean, scale) in scales if abs(mean) > _PRECISE_BEYOND * scale],
        **{name: old[name] for name in ("names", "fill", "flagged", "mean", "scale", "limit")},
    ).to_json()
