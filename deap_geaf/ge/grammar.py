"""A grammar, and the mapping between codons and what they derive."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple, Self

from deap_geaf.errors import check_range
from deap_geaf.ge.analysis import MAX_NODES, analyse, covering_texts
from deap_geaf.ge.bnf import GrammarError, Production, indent_blocks, parse_rules
from deap_geaf.ge.tree import Tree
from deap_geaf.seeding import generator
from deap_geaf.storage import StrPath

#: The largest codon that operators draw by default.
MAX_CODON = 99_999

#: A production as the mapper walks it: text, the rule that follows it, and the rest in this form.
_Linked = tuple[str, int | None, "_Linked | None"]
_EXPANSIONS = (None,) * MAX_NODES  # quicker to start and to walk than a range


class Derivation(NamedTuple):
    """The result of a mapping. Where it did not finish, all but the grammar are None."""

    grammar: Grammar
    phenotype: str | None = None
    #: Codons read, counting those read again after a wrap.
    used_codons: int | None = None
    #: Non-terminals on the longest path from the start symbol.
    depth: int | None = None
    #: The alternative taken at each expansion, leftmost first.
    choices: Sequence[int] | None = None

    @property
    def tree(self) -> Tree | None:
        """The derivation tree."""
        return None if self.choices is None else Tree(self.grammar, tuple(self.choices))


class Grammar:
    """A context-free grammar in BNF, whose first rule is the start.

    Args:
        text: The rules.
        ranges: Sizes for named ranges, such as ``{"dataset_n_vars": 5}``.
        lazy: If true, a rule with a single alternative reads no codon.

    >>> Grammar.from_string("<e> ::= x | sin(<e>)").map([1, 1, 0]).phenotype
    'sin(sin(x))'
    """

    def __init__(
        self, text: str, *, ranges: Mapping[str, int] | None = None, lazy: bool = False
    ) -> None:
        self.text, self.lazy = text, lazy
        self.rules = parse_rules(text, ranges or {})
        self.options = analyse(self.rules)
        #: The depth of the shallowest derivation.
        self.min_depth = min(option.depth for option in self.options[0])
        productions = [production for rule in self.rules for production in rule.productions]
        terminals = "\0".join(s for p in productions for s in p if isinstance(s, str))
        self._has_blocks = "{:" in terminals and ":}" in terminals
        self._table = [[_linked(p) for p in rule.productions] for rule in self.rules]

    @classmethod
    def from_string(cls, text: str, **options: Any) -> Self:
        """Load a grammar from text, with the options of ``Grammar``."""
        return cls(text, **options)

    @classmethod
    def from_file(cls, path: StrPath, **options: Any) -> Self:
        """Load a grammar from a UTF-8 file, with the options of ``Grammar``."""
        try:
            return cls(Path(path).read_text(encoding="utf-8"), **options)
        except UnicodeDecodeError:
            raise GrammarError(f"{path} is not UTF-8 text; save it as UTF-8") from None
        except GrammarError as error:
            raise GrammarError(f"{path}: {error}") from None

    def __repr__(self) -> str:
        return f"<Grammar of {self.rules[0].name} with {len(self.rules)} rules>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grammar) and (self.rules, self.lazy) == (other.rules, other.lazy)

    def __hash__(self) -> int:
        return hash(self.rules[0])

    def map(
        self,
        codons: Sequence[int],
        max_wraps: int = 0,
        *,
        max_depth: int | None = None,
        offset: int = 0,
    ) -> Derivation:
        """Expand the leftmost non-terminal by ``codon % alternatives``, until none is left.

        Args:
            codons: Integers.
            max_wraps: How often reading may go back to the first codon.
            max_depth: A deeper derivation counts as unfinished.
            offset: Codons to skip, so that one mapping can read on where another ended.
        """
        stream: Iterator[int] = iter(codons)
        if (max_wraps or offset) and len(codons):
            stream = islice(chain.from_iterable(repeat(codons, max_wraps + 1)), offset, None)
        table, lazy = self._table, self.lazy
        rule: int | None
        rule, depth, deepest, unread = 0, 1, 1, 0
        text: list[str] = []
        choices: list[int] = []
        unfinished: list[tuple[_Linked, int]] = []
        for _ in _EXPANSIONS:
            productions = table[rule]
            if lazy and len(productions) == 1:
                choice, unread = 0, unread + 1
            elif (codon := next(stream, None)) is not None:
                choice = codon % len(productions)
            else:
                break
            choices.append(choice)
            terminal, rule, rest = productions[choice]
            text.append(terminal)
            if rule is None:
                if depth > deepest:
                    deepest = depth
                while rule is None and unfinished:
                    (terminal, rule, rest), depth = unfinished.pop()
                    text.append(terminal)
                if rule is None:
                    break
            else:
                depth += 1
            if rest:
                unfinished.append((rest, depth))
        if rule is not None or (max_depth is not None and deepest > max_depth):
            return Derivation(self)
        phenotype = indent_blocks("".join(text)) if self._has_blocks else "".join(text)
        fields = self, phenotype, len(choices) - unread, deepest, choices
        return tuple.__new__(Derivation, fields)  # its constructor is a tenth of a short mapping

    def phenotype(self, codons: Sequence[int], max_wraps: int = 0, **limits: Any) -> str | None:
        """Just the text that ``map`` derives."""
        return self.map(codons, max_wraps, **limits).phenotype

    def parse(self, phenotype: str) -> Tree:
        """A derivation tree of the text, which must match to the character."""
        from deap_geaf.ge.recognition import find_choices  # few runs need Lark

        return Tree(self, find_choices(tuple(self.rules), phenotype))

    def encode(self, solution: Tree | str, *, max_codon: int | None = None) -> list[int]:
        """Codons that map to a tree or a phenotype.

        Without ``max_codon`` they are the smallest that do. With it, each is drawn at random
        from the codons up to ``max_codon`` that make the same choice.
        """
        tree = self.parse(solution) if isinstance(solution, str) else solution
        codons = []
        for node in tree.nodes:
            count = len(self.rules[node.rule].productions)
            if self.lazy and count == 1:
                continue
            if max_codon is None:
                codons.append(node.choice)
            else:
                check_range(f"max_codon for {self.rules[node.rule].name}", max_codon, count - 1)
                codons.append(generator().randrange(node.choice, max_codon + 1, count))
        return codons

    def examples(self) -> Iterator[str]:
        """Short phenotypes that use every production between them, to check a grammar early."""
        for text in covering_texts(self.rules, self.options):
            yield indent_blocks(text) if self._has_blocks else text


def _linked(production: Production) -> _Linked:
    linked: _Linked = "", None, None
    for symbol in reversed(production):
        text, rule, rest = linked
        if isinstance(symbol, str):
            linked = symbol + text, rule, rest
        else:
            linked = "", symbol, (linked if text or rule is not None else None)
    return linked
