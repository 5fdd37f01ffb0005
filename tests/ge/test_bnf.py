import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_geaf.ge import Grammar, GrammarError


def alternatives(text, **options):
    grammar = Grammar.from_string(text, **options)
    return [grammar.phenotype([i] + [0] * 9) for i in range(len(grammar.rules[0].productions))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<a> ::= x |\n  y |\n z", ["x", "y", "z"]),
        ("<a> ::= x\n  | y\n\n # why\n | z", ["x", "y", "z"]),
        ("<a> ::=\n | x |\n | y", ["x", "y"]),
        ("<a> ::= f(\n   <b>)\n<b> ::= x", ["f(x)"]),
        ("""<a> ::= "|" | '<' | "#" | " " | '"' | "'" | "<a>" """, [*"|<# \"'", "<a>"]),
        ("# title\n<a> ::= x # it's <b> | not this\n", ["x"]),
        ("<a> ::= GE_RANGE:3 | x", ["0", "1", "2", "x"]),
        ('<a> ::= | x | "" | | y |', ["", "x", "", "", "y", ""]),
        ("<a-b> ::== <c.d>\n<c.d>::=x", ["x"]),
        ("<a> ::= <my rule> and 1<2 or 3>2\n<my rule> ::= x", ["x and 1<2 or 3>2"]),
        ("<a> ::= <b><<b> | <b><=<b>\n<b> ::= x", ["x<x", "x<=x"]),
        ("\ufeff<a> ::= x |\r\n y\r\n", ["x", "y"]),
        (r'<a> ::= "a\nb" | \d+ | é', ["a\nb", r"\d+", "é"]),
        ("<a> ::= if x:{:a{::}if y:{:b:}:}c", ["if x:\n  a\n  if y:\n    b\nc"]),
        ("<a> ::= f{:.2f}", ["f{:.2f}"]),
        ("<a> ::= 'i = 0'\n'j = 9'\n<b>\n\n<b> ::= 'k = i'", ["i = 0\nj = 9\nk = i"]),
        ("  <a> ::= i # why\r\n  j\r\n    k | l\r\n  m", ["i\njk", "l\nm"]),
        ("<a> ::=\nx |\ny\n| GE_RANGE:1\n| z\n", ["x", "y", "0", "z"]),
        ("    <a> ::= f(\n\tx)", ["f(x)"]),
        (r'<a> ::= \\ | \\n | a\nb | "\\" | "\\n"', [r"\\", r"\\n", "a\nb", "\\", r"\n"]),
    ],
)
def test_dialects(text, expected):
    assert alternatives(text) == expected


def test_named_ranges_come_from_the_caller():
    assert alternatives("<a> ::= GE_RANGE:dataset_n_vars", ranges={"dataset_n_vars": 2}) == [*"01"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<a> ::= x\n | <b>", "line 2: <b> is used but never defined"),
        ("<a> ::= x\n\n<a> ::= y", "line 3: <a> is already defined on line 1"),
        ("<a> ::= x | <b>\n<b> ::= <b>y", "line 2: <b> can never end"),
        ("<a> ::= x\n<b> ::= 'y", "line 2: the quote ' is never closed"),
        ("<a> ::= x\nb ::= y", "line 2: a rule starts a line"),
        ("hello\n<a> ::= x", "line 1: expected a rule"),
        ("<a> ::=\n<b> ::= x", "line 1: <a> is empty"),
        ("<a> ::= GE_RANGE:n", "line 1: GE_RANGE:n needs a size"),
        ("<a> ::= GE_RANGE:999999999", "line 1: a range must hold"),
        ("# nothing", "no rule"),
        (
            "".join(f"<{i}> ::= <{i + 1}><{i + 1}>\n" for i in range(40)) + "<40> ::= x",
            "needs over",
        ),
    ],
)
def test_errors_give_the_line(text, message):
    with pytest.raises(GrammarError, match=message):
        Grammar.from_string(text)


def test_a_file_s_errors_name_it(tmp_path):
    (tmp_path / "g.bnf").write_text("<a> ::= <b>")
    with pytest.raises(GrammarError, match=r"g\.bnf: line 1"):
        Grammar.from_file(tmp_path / "g.bnf")


PIECES = ["<a>", "<b>", "\n<a> ::= ", "\n<b>::=", *"|\"'#<>\\ \nx", "GE_RANGE:", "2", "{:", ":}"]


@given(st.lists(st.sampled_from(PIECES), max_size=20), st.booleans())
def test_any_text_loads_or_is_refused(pieces, lazy):
    try:
        grammar = Grammar("<s> ::= " + "".join(pieces), lazy=lazy)
    except GrammarError:
        return
    assert (grammar.map([1, 2, 3], max_wraps=3).used_codons or 0) <= 12
