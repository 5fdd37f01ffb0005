"""neat-python's mutation, draw for draw, on packed genes."""

import numba
import numpy as np

from deap_geaf.cppn.chance import Chance, below, draw, gauss
from deap_geaf.cppn.drafts import (
    MISSING,
    Draft,
    add_link,
    find_link,
    find_node,
    mark_sources,
    remove_link,
    remove_node,
)
from deap_geaf.cppn.rates import (
    BIAS,
    RANDOM,
    RESPONSE,
    TIME_CONSTANT,
    WEIGHT,
    Choice,
    Rates,
    sources_in_order,
)
from deap_geaf.errors import InputError
from deap_geaf.jit import allocating, helper

#: A new node's key is a random one below this.
NEW_KEYS = 2**29
#: The most that one mutation adds.
MORE_NODES, MORE_LINKS = 1, 3


@helper
def mutate(draft: Draft, rates: Rates, chance: Chance) -> None:
    """Change the structure, then each link, then each node."""
    outputs = 0
    for node in draft.nodes[: draft.counts[0]]:
        outputs += node.key < rates.outputs
    if outputs != rates.outputs:
        raise InputError("a genome can only mutate under a config with as many outputs as it has")
    bound, drawn = 0.0, draw(chance) if rates.is_single else 0.0
    for change in range(len(rates.structure)):
        below_it, bound = bound, bound + rates.structure[change]
        if below_it <= drawn < bound if rates.is_single else draw(chance) < rates.structure[change]:
            _restructure(draft, change, rates, chance)
    _mutate_attributes(draft, rates, chance)
    if draft.counts[0] + draft.counts[1] > rates.max_genes:
        _shrink(draft, rates)


@helper
def nudge(draft: Draft, rates: Rates, indpb: float, chance: Chance) -> None:
    """Move some weights and biases, by a step drawn between a hundredth and the usual one."""
    scale, weight, bias = 10 ** (2 * draw(chance) - 2), rates.numbers[WEIGHT], rates.numbers[BIAS]
    for link in draft.links[: draft.counts[1]]:
        if draw(chance) < indpb:
            link.weight = _within(weight, gauss(chance, link.weight, scale * weight.mutate_power))
    for node in draft.nodes[: draft.counts[0]]:
        if draw(chance) < indpb:
            node.bias = _within(bias, gauss(chance, node.bias, scale * bias.mutate_power))


@helper
def _within(number: np.record, value: float) -> float:
    return max(min(value, number.max_value), number.min_value)


@helper
def _new_number(number: np.record, chance: Chance) -> float:
    if not number.is_uniform:
        return _within(number, gauss(chance, number.init_mean, number.init_stdev))
    low = max(number.min_value, number.init_mean - 2 * number.init_stdev)
    high = min(number.max_value, number.init_mean + 2 * number.init_stdev)
    return low + (high - low) * draw(chance)


@helper
def _next_number(number: np.record, value: float, chance: Chance) -> float:
    drawn = draw(chance)
    if drawn < number.mutate_rate:
        return _within(number, value + gauss(chance, 0.0, number.mutate_power))
    is_replaced = drawn < number.replace_rate + number.mutate_rate
    return _new_number(number, chance) if is_replaced else value


@helper
def _chosen(choice: Choice, code: int, chance: Chance) -> int:
    return choice.options[below(chance, len(choice.options))] if code == RANDOM else code


@helper
def _next_choice(choice: Choice, code: int, chance: Chance) -> int:
    is_redrawn = choice.mutate_rate > 0 and draw(chance) < choice.mutate_rate
    return _chosen(choice, RANDOM if is_redrawn else code, chance)


@helper
def _mutate_attributes(draft: Draft, rates: Rates, chance: Chance) -> None:
    numbers = rates.numbers
    for link in draft.links[: draft.counts[1]]:
        link.weight = _next_number(numbers[WEIGHT], link.weight, chance)
        if rates.toggle[link.enabled] > 0 and draw(chance) < rates.toggle[link.enabled]:
            link.enabled = draw(chance) < 0.5
    for node in draft.nodes[: draft.counts[0]]:
        node.bias = _next_number(numbers[BIAS], node.bias, chance)
        node.response = _next_number(numbers[RESPONSE], node.response, chance)
        node.activation = _next_choice(rates.activation, node.activation, chance)
        node.aggregation = _next_choice(rates.aggregation, node.aggregation, chance)
        node.time_constant = _next_number(numbers[TIME_CONSTANT], node.time_constant, chance)
        if node.key < rates.outputs and rates.output_activation != RANDOM:
            node.activation = rates.output_activation


@helper
def _restructure(draft: Draft, change: int, rates: Rates, chance: Chance) -> None:
    has_links = draft.counts[1] > 0
    if change == 0 and has_links:
        _split_link(draft, rates, chance)
    elif change == 1:
        _delete_node(draft, rates, chance)
    elif change == 2 or (change == 0 and rates.is_surer):
        _connect(draft, rates, chance)
    elif change == 3 and has_links:
        remove_link(draft, below(chance, draft.counts[1]))


@helper
def _new_link(rates: Rates, chance: Chance) -> tuple[float, int]:
    """A weight, and whether it is enabled."""
    weight, enabled = _new_number(rates.numbers[WEIGHT], chance), rates.enabled_default
    return weight, int(draw(chance) < 0.5) if enabled == RANDOM else enabled


@helper
def _split_link(draft: Draft, rates: Rates, chance: Chance) -> None:
    old, node = draft.links[below(chance, draft.counts[1])], draft.nodes[draft.counts[0]]
    node.key = rates.outputs + below(chance, NEW_KEYS - rates.outputs)
    while find_node(draft.nodes[: draft.counts[0]], node.key, 0) != MISSING:
        node.key += 1
    draft.counts[0] += 1
    # neat-python draws the bias and both links, and then sets them.
    _new_number(rates.numbers[BIAS], chance)
    node.bias, node.response = 0.0, _new_number(rates.numbers[RESPONSE], chance)
    node.activation = _chosen(rates.activation, rates.activation.default, chance)
    node.aggregation = _chosen(rates.aggregation, rates.aggregation.default, chance)
    node.time_constant = _new_number(rates.numbers[TIME_CONSTANT], chance)
    for _ in range(2):
        _new_link(rates, chance)
    old.enabled = False
    add_link(draft, old.source, node.key, 1.0, 1)
    add_link(draft, node.key, old.target, old.weight, 1)


@helper
def _delete_node(draft: Draft, rates: Rates, chance: Chance) -> None:
    hidden = draft.counts[0] - rates.outputs
    left = below(chance, hidden) if hidden else MISSING
    for place in range(draft.counts[0]):
        if draft.nodes[place].key >= rates.outputs:
            if left == 0:
                remove_node(draft, place)
                return
            left -= 1


@allocating
def _source(nodes: np.ndarray, inputs: int, outputs: int, place: int) -> int:
    """Only Python knows the order of a set."""
    keys = np.empty(len(nodes), np.int64)
    for i in range(len(nodes)):
        keys[i] = nodes[i].key
    with numba.objmode(source="int64"):
        source = sources_in_order(keys.tobytes(), inputs, outputs)[place]
    return source  # noqa: RET504 (Numba allows no return inside the block)


@helper
def _connect(draft: Draft, rates: Rates, chance: Chance) -> None:
    nodes, links = draft.nodes[: draft.counts[0]], draft.links[: draft.counts[1]]
    target = nodes[below(chance, len(nodes))].key
    place = below(chance, rates.inputs + len(nodes) - rates.outputs)
    if len(nodes) == rates.outputs:
        source = rates.input_keys[place]
    else:
        source = _source(nodes, rates.inputs, rates.outputs, place)
    known = find_link(links, source, target, 0)
    if known != MISSING:
        links[known].enabled |= rates.is_surer
        return
    if rates.feed_forward and source >= 0:
        mark_sources(draft, source, source + 1)
        if draft.marks[find_node(nodes, target, 0)]:  # it would close a cycle
            return
    weight, enabled = _new_link(rates, chance)
    add_link(draft, source, target, weight, enabled)


@helper
def _shrink(draft: Draft, rates: Rates) -> None:
    """Drop the genes that no output needs, and while that is too little, the newest link."""
    for place in range(draft.counts[1] - 1, -1, -1):
        if not draft.links[place].enabled:
            remove_link(draft, place)
    while True:
        mark_sources(draft, 0, rates.outputs)
        for place in range(draft.counts[0] - 1, -1, -1):
            if not draft.marks[place]:
                remove_node(draft, place)
        if draft.counts[0] + draft.counts[1] <= rates.max_genes:
            return
        draft.counts[1] -= 1
