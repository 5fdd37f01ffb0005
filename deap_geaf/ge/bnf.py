"""BNF text to rules, in the dialects of PonyGE2 and GRAPE."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from deap_geaf.errors import InputError

MAX_RANGE = 100_000

#: Terminals as text, and non-terminals as the index of their rule.
Production = tuple[str | int, ...]

_HEAD = re.compile(r"\s*(<[^<>|]+>)\s*::==?")
_TOKEN = r"""(?P<comment>\#.*)|(?P<bar>\|)|(?P<quoted>"[^"]*"|'[^']*')|(?P<unclosed>["'])"""
_TOKEN += r"""|(?P<name><[^<>|\s"']+>{spaced_names})|(?P<space>\s+)|(?P<text>[^\#|"'<\s]+|<)"""
_ESCAPE = re.compile(r"\\([ntr\\]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})")
_BLOCK_MARK = re.compile(r"(\{:|:\})")


class GrammarError(InputError):
    """A grammar that cannot be used, or text that it cannot write."""


class Rule(NamedTuple):
    """A non-terminal, the line that defines it, and its alternatives."""

    name: str
    line: int
    productions: tuple[Production, ...]


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def parse_rules(text: str, ranges: Mapping[str, int]) -> list[Rule]:
    """The rules in the order of the text. The first is the start."""
    bodies = _split_rules(text)
    index = {name: i for i, name in enumerate(bodies)}
    # "<a b>" is a non-terminal only if it is defined: "a<b and c>d" must stay text.
    spaced = "".join(f"|{re.escape(name)}" for name in bodies if re.search(r"[\s\"']", name))
    pattern = re.compile(_TOKEN.replace("{spaced_names}", spaced))
    rules = []
    for name, lines in bodies.items():
        alternatives = _alternatives(lines, pattern)
        if alternatives == [[]]:
            raise GrammarError(f'line {lines[0][0]}: {name} is empty; write "" if that is meant')
        productions = (p for tokens in alternatives for p in _productions(tokens, index, ranges))
        rules.append(Rule(name, lines[0][0], tuple(productions)))
    return rules


def indent_blocks(text: str) -> str:
    """Turn PonyGE2's ``{:`` and ``:}`` into line breaks that open and close a block."""
    depth, parts = 0, []
    for part in _BLOCK_MARK.split(text):
        step = {"{:": 1, ":}": -1}.get(part, 0)
        depth += step
        parts.append("\n" + "  " * depth if step else part)
    return "\n".join(line for line in "".join(parts).split("\n") if line.strip())


def _split_rules(text: str) -> dict[str, list[tuple[int, str]]]:
    bodies: dict[str, list[tuple[int, str]]] = {}
    body = None
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        if head := _HEAD.match(line):
            if head[1] in bodies:
                first = bodies[head[1]][0][0]
                raise GrammarError(f"line {number}: {head[1]} is already defined on line {first}")
            body = bodies[head[1]] = [(number, line)]
        elif body is not None:
            body.append((number, line))
        elif line.strip() and not line.lstrip().startswith("#"):
            raise GrammarError(f"line {number}: expected a rule, as in <name> ::= a | b")
    if not bodies:
        raise GrammarError("the grammar has no rule; write one as in <name> ::= a | b")
    return bodies


def _alternatives(lines: list[tuple[int, str]], pattern: re.Pattern[str]) -> list[list[_Token]]:
    alternatives: list[list[_Token]] = [[]]
    margin = _indentation(lines[0][1])
    for position, (number, line) in enumerate(lines):
        body = line if position else _HEAD.sub("", line, count=1)
        tokens = _trim(list(_tokens(body, number, pattern)))
        if position and tokens and tokens[0].kind == "bar" and not alternatives[-1]:
            tokens = tokens[1:]  # the line before ended with "|" or "::=": one separator, not two
        elif alternatives[-1] and tokens and _indentation(line) <= margin:
            # PonyGE2's programs are written line by line. An indented line is only a wrapped one.
            tokens = [_Token("space", "\n", number), *tokens]
        for token in tokens:
            if token.kind == "bar":
                alternatives.append([])
            else:
                alternatives[-1].append(token)
    return [_trim(tokens) for tokens in alternatives]


def _indentation(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


def _tokens(line: str, number: int, pattern: re.Pattern[str]) -> Iterator[_Token]:
    for match in pattern.finditer(line):
        kind = str(match.lastgroup)
        if kind == "unclosed":
            raise GrammarError(f"line {number}: the quote {match[0]} is never closed")
        if kind == "text" and "::=" in match[0]:
            raise GrammarError(f"line {number}: a rule starts a line, as in <name> ::= a | b")
        if kind != "comment":
            yield _Token(kind, match[0], number)


def _trim(tokens: list[_Token]) -> list[_Token]:
    solid = [i for i, token in enumerate(tokens) if token.kind != "space"]
    return tokens[solid[0] : solid[-1] + 1] if solid else []


def _productions(
    tokens: list[_Token], index: Mapping[str, int], ranges: Mapping[str, int]
) -> list[Production]:
    if any(token.kind == "text" and "GE_RANGE:" in token.text for token in tokens):
        return [(str(n),) for n in range(_range_size(tokens, ranges))]
    symbols: list[str | int] = []
    for is_name, run in groupby(tokens, lambda token: token.kind == "name"):
        if is_name:
            symbols += (_rule_number(token, index) for token in run)
        elif terminal := "".join(map(_terminal, run)):
            symbols.append(terminal)
    return [tuple(symbols)]


def _rule_number(token: _Token, index: Mapping[str, int]) -> int:
    if token.text not in index:
        raise GrammarError(f"line {token.line}: {token.text} is used but never defined")
    return index[token.text]


def _terminal(token: _Token) -> str:
    if token.kind == "quoted":
        return _unescape(token.text[1:-1])
    # Outside quotes two backslashes stay two, as a regular expression needs them.
    return r"\\".join(_unescape(part) for part in token.text.split(r"\\"))


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), text)


def _range_size(tokens: list[_Token], ranges: Mapping[str, int]) -> int:
    where = f"line {tokens[0].line}"
    match = re.fullmatch(r"GE_RANGE:\s*(?:([0-9]{1,9})|(\w+))", "".join(t.text for t in tokens))
    if not match:
        raise GrammarError(f"{where}: GE_RANGE:n must be a whole alternative")
    if match[2] and match[2] not in ranges:
        raise GrammarError(f"{where}: {match[0]} needs a size: pass ranges={{{match[2]!r}: n}}")
    size = ranges[match[2]] if match[2] else int(match[1])
    if not 1 <= size <= MAX_RANGE:
        raise GrammarError(f"{where}: a range must hold 1 to {MAX_RANGE} numbers, not {size}")
    return size
