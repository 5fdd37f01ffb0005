"""Grammatical evolution as DEAP parts: grammars, an individual, and operators on its codons."""

from deap_geaf.ge.bnf import GrammarError
from deap_geaf.ge.crossover import (
    cxOnePoint,
    cxSubtree,
    cxTwoPoint,
    cxVariableOnePoint,
    cxVariableTwoPoint,
)
from deap_geaf.ge.grammar import MAX_CODON, Derivation, Grammar
from deap_geaf.ge.individual import Individual
from deap_geaf.ge.initialisation import initPIGrow, initRandom, initSensible, initUnique
from deap_geaf.ge.mutation import mutCodons, mutOneCodon, mutSubtree
from deap_geaf.ge.selection import selPairedTournament
from deap_geaf.ge.tree import Tree

__all__ = [
    "MAX_CODON",
    "Derivation",
    "Grammar",
    "GrammarError",
    "Individual",
    "Tree",
    "cxOnePoint",
    "cxSubtree",
    "cxTwoPoint",
    "cxVariableOnePoint",
    "cxVariableTwoPoint",
    "initPIGrow",
    "initRandom",
    "initSensible",
    "initUnique",
    "mutCodons",
    "mutOneCodon",
    "mutSubtree",
    "selPairedTournament",
]
