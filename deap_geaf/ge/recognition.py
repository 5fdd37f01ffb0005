"""From a phenotype back to its derivation, with Lark's Earley parser."""

import json
from functools import lru_cache
from textwrap import shorten

import lark

from deap_geaf.ge.bnf import GrammarError, Rule


def find_choices(rules: tuple[Rule, ...], phenotype: str) -> tuple[int, ...]:
    """The alternatives that one derivation of the text takes, leftmost first."""
    try:
        tree = _parser(rules).parse(phenotype)
    except lark.UnexpectedInput as error:
        at = error.pos_in_stream
        cause = "it ends too soon" if at is None or at < 0 else f"at character {at + 1}"
        text = shorten(repr(phenotype), 80)
        raise GrammarError(f"the grammar cannot write {text}: {cause}") from None
    return tuple(int(node.data.removeprefix("choice")) for node in tree.iter_subtrees_topdown())


@lru_cache(maxsize=8)
def _parser(rules: tuple[Rule, ...]) -> lark.Lark:
    lines = []
    terminals: dict[str, int] = {}
    for number, rule in enumerate(rules):
        alternatives = []
        # Grammars repeat an alternative to favour it; Lark wants each once.
        for production, choice in {p: i for i, p in enumerate(rule.productions)}.items():
            symbols = (
                f"T{terminals.setdefault(s, len(terminals))}" if isinstance(s, str) else f"rule{s}"
                for s in production
            )
            alternatives.append(f"{' '.join(symbols)} -> choice{choice}")
        lines.append(f"rule{number}: " + "\n | ".join(alternatives))
    patterns = {f"T{number}": text for text, number in terminals.items()}
    lines += (f"{name}: {json.dumps(name)}" for name in patterns)

    def spell(terminal: lark.lexer.TerminalDef) -> None:
        # Set here, users' terminals never pass through Lark's own quoting.
        terminal.pattern = lark.lexer.PatternStr(patterns[terminal.name])

    return lark.Lark("\n".join(lines), start="rule0", edit_terminals=spell)
