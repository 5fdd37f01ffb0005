"""DEAP operators for CPPNs."""

import random
from collections.abc import Callable, Sequence
from functools import partial

from deap import base

from deap_geaf.cppn.config import Config
from deap_geaf.cppn.genome import CPPN


def initCPPN(container: Callable[[], CPPN], config: Config) -> CPPN:
    """A new CPPN, connected as the configuration says."""
    individual = container()
    individual.configure_new(config)
    return individual


def cxCPPN(ind1: CPPN, ind2: CPPN) -> tuple[CPPN, CPPN]:
    """Each keeps its structure, and takes about half of the shared attributes from the other."""
    children = ind1.inherit(ind2), ind2.inherit(ind1)
    for parent, child in zip((ind1, ind2), children, strict=True):
        parent.nodes, parent.connections = child.nodes, child.connections
    return ind1, ind2


def mutCPPN(individual: CPPN, config: Config) -> tuple[CPPN]:
    """neat-python's structural and attribute mutations, at the configuration's rates."""
    individual.mutate(config)
    return (individual,)


def mutNudge(individual: CPPN, config: Config, indpb: float = 0.3) -> tuple[CPPN]:
    """Move some weights and biases, by a step drawn between a hundredth and the usual one."""
    scale = 10 ** random.uniform(-2, 0)
    for genes, name in ((individual.connections, "weight"), (individual.nodes, "bias")):
        step, low, high = (
            getattr(config, f"{name}_{item}") for item in ("mutate_power", "min_value", "max_value")
        )
        for gene in genes.values():
            if random.random() < indpb:
                moved = random.gauss(getattr(gene, name), scale * step)
                setattr(gene, name, min(max(moved, low), high))
    return (individual,)


def register(toolbox: base.Toolbox, config: Config, weights: Sequence[float] = (1.0,)) -> None:
    """Give a toolbox everything that ``eaSpeciated`` and a checkpoint need, but ``evaluate``."""
    toolbox.register("individual", initCPPN, partial(CPPN, weights=weights), config)
    toolbox.register("mate", cxCPPN)
    toolbox.register("inherit", CPPN.inherit)
    toolbox.inherit.stands_for = toolbox.mate
    toolbox.register("mutate", mutCPPN, config=config)
    toolbox.register("distance", CPPN.distance, config=config)
    toolbox.register("dump_individual", CPPN.to_json)
    toolbox.register("load_individual", CPPN.from_json, weights=weights)
