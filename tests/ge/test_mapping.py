import pickle
import random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from deap_geaf.ge import Grammar, GrammarError
from deap_geaf.ge.growth import grow_tree
from tests.ge.strategies import grammars
from tests.helpers import vectors

SUMS = Grammar("<s> ::= <e>\n<e> ::= <v> | (<e>+<e>)\n<v> ::= x | y")


def test_the_mapper_matches_ponyge2():
    shared = vectors("ge_mapping")
    grammar = Grammar.from_string(shared["grammar"])
    for case in shared["cases"]:
        derivation = grammar.map(case["codons"], max_wraps=case["max_wraps"])
        assert derivation.phenotype == case["phenotype"]
        assert derivation.used_codons == case["used_codons"]


def test_lazy_mapping_reads_no_codon_for_a_single_choice():
    assert SUMS.map([7, 0, 1])[1:3] == ("y", 3)
    assert Grammar(SUMS.text, lazy=True).map([0, 1])[1:3] == ("y", 2)


def test_depth_limit_offset_and_no_codons():
    codons = [0, 1, 0, 0, 0, 1]
    assert SUMS.map(codons, max_depth=4).phenotype == "(x+y)"
    assert SUMS.map(codons, max_depth=3).phenotype is None
    assert SUMS.map(codons, offset=3)[1:3] == ("y", 3)
    assert SUMS.map([], max_wraps=5).phenotype is None


def test_depth_meets_no_recursion_limit():
    grammar, codons = Grammar("<e> ::= x | -<e>"), [1] * 20_000 + [0]
    tree = grammar.map(codons).tree
    assert tree.depth == 20_001
    assert grammar.encode(pickle.loads(pickle.dumps(tree))) == codons


def test_endless_wrapping_ends():
    assert Grammar("<e> ::= x | <e><e>").map([1], max_wraps=10**12).phenotype is None


def test_a_tree_shows_its_children():
    (expression,) = SUMS.parse("(x+y)").children
    assert [getattr(child, "symbol", child) for child in expression.children] == [
        *("(", "<e>", "+", "<e>", ")")
    ]


@given(grammars(), st.integers(0, 999), st.sampled_from([None, 3, 255]))
def test_tree_to_codons_to_tree_is_the_identity(grammar, seed, max_codon):
    random.seed(seed)
    tree = grow_tree(grammar, grammar.min_depth + 3, "grow")
    codons = grammar.encode(tree, max_codon=max_codon)
    derivation = grammar.map(codons)
    assert derivation.tree == tree
    assert (derivation.used_codons, derivation.depth) == (len(codons), tree.depth)
    assert all(0 <= codon <= (max_codon or 3) for codon in codons)


@given(grammars(), st.integers(0, 999))
def test_phenotype_to_codons_to_phenotype_is_the_identity(grammar, seed):
    random.seed(seed)
    text = grammar.phenotype(grammar.encode(grow_tree(grammar, grammar.min_depth + 2, "grow")))
    assume(len(text) < 25)
    assert grammar.phenotype(grammar.encode(text)) == text


@pytest.mark.parametrize(("text", "cause"), [("(x-y)", "character 3"), ("(x+", "ends too soon")])
def test_text_outside_the_language_is_located(text, cause):
    with pytest.raises(GrammarError, match=cause):
        SUMS.encode(text)


def test_examples_use_every_production():
    assert set(SUMS.examples()) == {"x", "y", "(x+x)"}
