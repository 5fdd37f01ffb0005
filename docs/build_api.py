"""Print docs/api.md from the docstrings: ``make api``."""

import re
from pathlib import Path

import griffe

MODULES = (
    *("", ".algorithms", ".ge", ".expressions", ".data", ".searching", ".activations"),
    ".activations.export",
    *(".cppn", ".substrate", ".behaviors", ".control.controller", ".tracking", ".serving"),
    *(".plots", ".plots.behaviors", ".plots.substrates", ".plots.episodes"),
    *(".studies", ".studies.trials", ".studies.statistics"),
)


def prose(item):
    for section in item.docstring.parse("google", warnings=False) if item.docstring else ():
        if isinstance(section.value, str):
            yield re.sub(r"(?ms)^(>>> .*)", r"```pycon\n\1\n```", section.value.replace("``", "`"))
        else:
            entries = ((entry.name, " ".join(entry.description.split())) for entry in section.value)
            lines = (f"- `{name}`: {text}" if name else text for name, text in entries)
            yield f"{section.kind.value.capitalize()}:"
            yield "\n".join(lines).replace("``", "`")


def signature(item):
    if item.is_class and "NamedTuple" in map(str, item.bases):
        fields = (name for name, member in item.members.items() if "property" not in member.labels)
        return f"`{item.name}({', '.join(n for n in fields if item[n].is_attribute)})`"
    stars = {"variadic positional": "*", "variadic keyword": "**"}
    parts, starred = [], False
    for parameter in item.parameters:
        kind = parameter.kind.value
        if kind == "keyword-only" and not starred:
            parts.append("*")
        starred |= kind in ("keyword-only", "variadic positional")
        default = "" if kind in stars or parameter.default is None else f"={parameter.default}"
        if parameter.name not in ("self", "cls"):
            parts.append(stars.get(kind, "") + parameter.name + default)
    return f"`{item.name}({', '.join(parts)})`"


def members(owner):
    for name, member in owner.members.items():
        exported = name in owner.exports if getattr(owner, "exports", None) else not member.is_alias
        shown = exported and (not name.startswith("_") or name == "__call__")
        if shown and (member.is_class or member.is_function) and member.docstring:
            yield member


def page():
    yield "# API reference\n\n`make api` writes this page from the docstrings."
    package = griffe.load("deap_geaf", search_paths=[Path(__file__).parent.parent])
    for path in MODULES:
        module = package[path[1:]] if path else package
        yield from (f"## deap_geaf{path}", *prose(module))
        for item in members(module):
            yield from (f"### {item.name}", signature(item), *prose(item))
            for method in members(item) if item.is_class else ():
                yield from (f"#### {item.name}.{method.name}", signature(method), *prose(method))


if __name__ == "__main__":
    print("\n\n".join(page()))
