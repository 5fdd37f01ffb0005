"""A genome that a kernel is editing."""

from typing import NamedTuple

import numpy as np

from deap_geaf.jit import helper

MISSING = -1


class Draft(NamedTuple):
    """Arrays of genes with room to spare, and how many of the nodes and of the links are in use."""

    nodes: np.ndarray
    links: np.ndarray
    counts: np.ndarray
    #: For `mark_sources`: one for each node.
    marks: np.ndarray


@helper
def find_node(nodes: np.ndarray, key: int, start: int) -> int:
    """Relatives have their genes in one order, so a search does well to ``start`` at its own."""
    for i in range(len(nodes)):
        place = start + i if start + i < len(nodes) else len(nodes) - 1 - i
        if nodes[place].key == key:
            return place
    return MISSING


@helper
def find_link(links: np.ndarray, source: int, target: int, start: int) -> int:
    """As ``find_node``."""
    for i in range(len(links)):
        place = start + i if start + i < len(links) else len(links) - 1 - i
        if links[place].source == source and links[place].target == target:
            return place
    return MISSING


@helper
def add_link(draft: Draft, source: int, target: int, weight: float, enabled: int) -> None:
    link = draft.links[draft.counts[1]]
    link.source, link.target, link.weight, link.enabled = source, target, weight, enabled
    draft.counts[1] += 1


@helper
def remove_link(draft: Draft, place: int) -> None:
    draft.counts[1] -= 1
    for i in range(place, draft.counts[1]):
        draft.links[i] = draft.links[i + 1]


@helper
def remove_node(draft: Draft, place: int) -> None:
    """With its links."""
    key = draft.nodes[place].key
    for i in range(draft.counts[1] - 1, -1, -1):
        if draft.links[i].source == key or draft.links[i].target == key:
            remove_link(draft, i)
    draft.counts[0] -= 1
    for i in range(place, draft.counts[0]):
        draft.nodes[i] = draft.nodes[i + 1]


@helper
def mark_sources(draft: Draft, first: int, last: int) -> None:
    """Mark the nodes with keys from ``first`` up to ``last``, and all that lead to them."""
    nodes, marks, is_spreading = draft.nodes[: draft.counts[0]], draft.marks, True
    for i in range(len(nodes)):
        marks[i] = first <= nodes[i].key < last
    while is_spreading:
        is_spreading = False
        for link in draft.links[: draft.counts[1]]:
            if link.source >= 0:
                source, target = find_node(nodes, link.source, 0), find_node(nodes, link.target, 0)
                if marks[target] and not marks[source]:
                    marks[source] = is_spreading = True
