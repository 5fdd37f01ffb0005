"""DEAP operators for CPPNs."""

import random
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from deap import base

from deap_geaf.cppn.breeding import BY_CHANCE, MUTATED, NUDGED, ORIGIN, UNCHANGED
from deap_geaf.cppn.config import Config
from deap_geaf.cppn.genome import CPPN, distances, vary
from deap_geaf.shortcuts import stand_in


def initCPPN(container: Callable[[], CPPN], config: Config) -> CPPN:
    """A new CPPN, connected as the configuration says."""
    individual = container()
    individual.configure_new(config)
    return individual


def cxCPPN(ind1: CPPN, ind2: CPPN) -> tuple[CPPN, CPPN]:
    """Each keeps its structure, and takes about half of the shared attributes from the other."""
    ind1.packed, ind2.packed = vary(
        [ind1, ind2], [(0, 1, True, UNCHANGED), (1, 0, True, UNCHANGED)]
    )
    return ind1, ind2


def mutCPPN(individual: CPPN, config: Config) -> tuple[CPPN]:
    """neat-python's structural and attribute mutations, at the configuration's rates."""
    individual.mutate(config)
    return (individual,)


def mutNudge(individual: CPPN, config: Config, indpb: float = 0.3) -> tuple[CPPN]:
    """Move some weights and biases, by a step drawn between a hundredth and the usual one."""
    (individual.packed,) = vary([individual], [(0, 0, False, NUDGED)], config, indpb=indpb)
    return (individual,)


def register(
    toolbox: base.Toolbox, config: Config, weights: Sequence[float] = (1.0,), nudges: float = 0.0
) -> None:
    """Give a toolbox everything that ``eaSpeciated`` and a checkpoint need, but ``evaluate``.

    The share ``nudges`` of its mutations are ``mutNudge``, and the others ``mutCPPN``.
    """
    toolbox.register("individual", initCPPN, partial(CPPN, weights=weights), config)
    toolbox.register("mate", cxCPPN)
    toolbox.register("inherit", CPPN.inherit)
    toolbox.register("mutate", partial(_mutate, nudges) if nudges else mutCPPN, config=config)
    toolbox.register("mutate_all", _mutate_all, toolbox, config, nudges)
    toolbox.register("breed", _breed, toolbox, config, nudges)
    toolbox.register("distance", CPPN.distance, config=config)
    toolbox.register("distances", distances, config=config)
    toolbox.register("dump_individual", CPPN.to_json)
    toolbox.register("load_individual", CPPN.from_json, weights=weights)
    stand_in(toolbox, "inherit", "mate")
    stand_in(toolbox, "mutate_all", "mutate")
    stand_in(toolbox, "breed", "mate", "inherit", "mutate")
    stand_in(toolbox, "distances", "distance")


def _mutate(nudges: float, individual: CPPN, config: Config) -> tuple[CPPN]:
    return (mutNudge if random.random() < nudges else mutCPPN)(individual, config)


def _have_own_mutation(individuals: Sequence[CPPN]) -> bool:
    return any(type(individual).mutate is not CPPN.mutate for individual in individuals)


def _mutate_all(
    toolbox: base.Toolbox, config: Config, nudges: float, individuals: Sequence[CPPN]
) -> None:
    if _have_own_mutation(individuals):
        for individual in individuals:
            toolbox.mutate(individual)
    elif individuals:
        origins = [(place, place, False, MUTATED) for place in range(len(individuals))]
        genes = vary(individuals, origins, config, nudges=nudges)
        for individual, own in zip(individuals, genes, strict=True):
            individual.packed = own


def _breed(
    toolbox: base.Toolbox, config: Config, nudges: float,
    parents: Sequence[CPPN], count: int, cxpb: float, mutpb: float,
) -> list[CPPN] | None:  # fmt: skip
    if _have_own_mutation(parents):
        return None
    origins, children = np.full(count, BY_CHANCE, ORIGIN), []
    genes = vary(parents, origins, config, cxpb=cxpb, mutpb=mutpb, nudges=nudges)
    for (place, _, is_crossed, change), own in zip(origins.tolist(), genes, strict=True):
        fitter = parents[place]
        if is_crossed:
            child = type(fitter)(fitter.key, fitter.fitness.weights)
        else:
            child = toolbox.clone(fitter)
            if change != UNCHANGED:
                del child.fitness.values
        child.packed = own
        children.append(child)
    return children
