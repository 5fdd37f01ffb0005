from types import SimpleNamespace

import numpy as np
import pytest

from deap_geaf import behaviors, cppn
from deap_geaf.behaviors import PRESETS, Evaluator, boolean_tasks
from deap_geaf.errors import InputError
from deap_geaf.substrate import TOPOLOGIES, Substrate, develop
from tests.helpers import vectors
from tests.substrate import recursive

KEYS = {"x1": -1, "y1": -2, "x2": -3, "y2": -4, "one": -5, "out": 0}
WAVY = cppn.Config(weight_init_stdev=3, output_activation="plain_sin")


def from_case(case):
    keys = KEYS | {name: int(name[1:]) for name in case["nodes"] if name != "out"}
    nodes = [
        (keys[name], node["bias"], 1.0, f"plain_{node['activation']}", "sum", 1.0)
        for name, node in case["nodes"].items()
    ]
    links = [(keys[source], keys[target], w, True) for source, target, w in case["links"]]
    return cppn.CPPN.from_json({"nodes": nodes, "links": links})


def population(count, config=WAVY):
    genomes = [cppn.initCPPN(cppn.CPPN, config) for _ in range(count)]
    for genome in genomes * 5:
        genome.mutate(config)
    return genomes


def each(genomes, substrate):
    for batch in develop(genomes, substrate):
        for b, member in enumerate(batch.members):
            names = [
                "hidden",
                "cut",
                "positions",
                "input_pattern",
                "recurrent_pattern",
                "output_pattern",
            ]
            arrays = {name: getattr(batch, name) for name in names}
            own = {name: array[b] for name, array in arrays.items() if array is not None}
            yield genomes[member], SimpleNamespace(**own)


@pytest.mark.parametrize("case", vectors("substrates")["cases"], ids=lambda case: case["source"])
def test_the_paper_s_decoder_matches_the_shared_vectors(case):
    tasks = boolean_tasks("xor,and,or")
    model = Evaluator(tasks, PRESETS["paper"]).model(from_case(case))
    assert sorted(model.drawing["hidden"]) == sorted(case["positions"])
    order = [model.drawing["hidden"].index(position) for position in case["positions"]]
    (layer,), readout = model.modules[0].layers, model.modules[0].readout
    actual = {
        "input_weights": layer.weights[0].T[order],
        "output_weights": readout[0, order, 0],
        "receptors": layer.receptors[0, 0, order],
        "base_gain": layer.gain[0, order],
    }
    for name, values in actual.items():
        np.testing.assert_allclose(values, case[name], atol=2e-5, err_msg=name)
    logits = model.networks().respond(tasks[0].inputs).logits[0, :, :, 0]
    np.testing.assert_allclose(logits, [*case["logits"].values()], rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize(
    "options", [{"depth": 2, "iterations": 2}, {"depth": 3, "initial_depth": 0, "outputs": 2}]
)
def test_the_quadtree_matches_plain_recursion(options):
    substrate, neurons = Substrate(discovery="quadtree", max_hidden=512, **options), 0
    for genome, own in each(population(25), substrate):
        hidden, expected = recursive.discover(genome, WAVY, substrate)
        points = [*map(tuple, own.positions[: own.hidden].tolist())]
        assert (set(points), own.cut) == (hidden, False)
        links = {(("input", i), points[h]): w for (i, h), w in nonzero(own.input_pattern)}
        links |= {(points[a], points[b]): w for (a, b), w in nonzero(own.recurrent_pattern)}
        links |= {(points[h], ("output", o)): w for (h, o), w in nonzero(own.output_pattern)}
        assert links == pytest.approx(expected, abs=1e-6)
        neurons += len(points)
    assert neurons > 100


def nonzero(matrix):
    return ((tuple(at), matrix[tuple(at)]) for at in np.argwhere(matrix).tolist())


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("discovery", ["quadtree", "grid"])
def test_every_discovery_solves_xor(preset, discovery):
    settings = PRESETS[preset].changed(substrate={"discovery": discovery}, population=150)
    (task,) = boolean_tasks("xor")
    model = behaviors.search(Evaluator([task], settings)).model
    assert model.predict(task.inputs).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("topology", [*TOPOLOGIES][1:])
def test_a_topology_has_its_links_and_no_others(topology):
    genome = cppn.initCPPN(cppn.CPPN, WAVY)
    ((_, own),) = each([genome], Substrate(discovery="grid", topology=topology))
    rise = own.positions[None, :, 1] - own.positions[:, None, 1]
    same = np.eye(16, dtype=bool)
    kinds = rise > 0, rise < 0, (rise == 0) & ~same, same
    for kind, allowed in zip(kinds, TOPOLOGIES[topology], strict=True):
        assert ((own.recurrent_pattern[kind] != 0) == allowed).all()


def test_a_bound_keeps_coarse_cells_first_and_counts_the_cut():
    genomes = population(20)
    whole = {id(g): own for g, own in each(genomes, Substrate(depth=3))}
    cuts = 0
    for genome, own in each(genomes, Substrate(depth=3, max_hidden=30)):
        full = whole[id(genome)]
        assert own.cut == (full.hidden > 30)
        assert own.hidden == min(full.hidden, 28)
        coarse = min(own.hidden, 20)
        assert (own.positions[:coarse] == full.positions[:coarse]).all()
        cuts += own.cut
    assert cuts


def test_an_empty_substrate_has_an_output_and_is_counted():
    tasks = boolean_tasks("and,nand")
    evaluator = Evaluator(tasks, PRESETS["paper"].changed(substrate={"discovery": "quadtree"}))
    flat = from_case({"nodes": {"out": {"bias": 1.0, "activation": "tanh"}}, "links": []})
    flat.fitness.values = evaluator(flat)
    assert flat.fitness.values == (0.75 * 0.25,)
    assert evaluator.describe([flat])["substrates"] == {"empty": 1, "cut": 0}
    assert evaluator.model(flat).predict_proba(tasks[0].inputs, "nand").tolist() == [[0.5] * 2] * 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"depth": 13}, "between 0 and 12"),
        ({"topology": "ring"}, "unknown topology"),
        ({"discovery": "grid", "depth": 4}, "1024 neurons"),
        ({"inputs": [(0, 0, 0, 0)]}, r"\(x, y\) pairs"),
    ],
)
def test_what_does_not_fit_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Substrate(**options)
