from itertools import product
from types import SimpleNamespace

import neat
import numpy as np
import pytest

from deap_geaf import behaviors, cppn, load
from deap_geaf.behaviors import Evaluator, Settings, Task, boolean_tasks, boxes_task
from deap_geaf.cppn.functions import ACTIVATIONS, AGGREGATIONS
from deap_geaf.errors import InputError
from deap_geaf.substrate import Grid, Outputs, Substrate, develop
from tests.cppn.test_genome import grown

ALL = ("source", "target", "difference", "distance")
DESIGNS = {
    "rows": Substrate(3, 2, hidden=[4, 5], links="all", topology="with_lateral"),
    "sandwich": Substrate(Grid((13, 12)), Grid((2, 3)), hidden=[], cppn_inputs=ALL[2:]),
    "space": Substrate(
        Grid((2, 2, 3)), [(0, 0)], hidden=[[(1, 0, 0.5), (0, 1, 0.2)], Grid((2, 2))],
        links=[(0, 1), (0, 2), (1, -1), (2, -1)], cppn_inputs=ALL, expression="output",
    ),
    "discovered": Substrate(hidden=["discovered", 3, "discovered"], depth=1, link_threshold=0.3),
}  # fmt: skip


def features(substrate, source, target):
    difference = target - source
    named = {f"{axis}1": v for axis, v in zip("xyz", source, strict=False)}
    named |= {f"{axis}2": v for axis, v in zip("xyz", target, strict=False)}
    named |= {f"d{axis}": v for axis, v in zip("xyz", difference, strict=False)}
    return [(named | {"d": np.linalg.norm(difference), "1": 1})[n] for n in substrate.features]


@pytest.mark.parametrize("substrate", DESIGNS.values(), ids=DESIGNS)
def test_every_link_is_what_neat_python_says_of_its_two_places(substrate):
    outputs = Outputs(substrate, 2)
    config = cppn.Config(
        num_inputs=len(substrate.features), num_outputs=len(outputs), node_add_prob=0.5,
        activation_options=ACTIVATIONS[:9], aggregation_options=AGGREGATIONS,
        aggregation_mutate_rate=0.03, weight_init_stdev=3,
    )  # fmt: skip
    genomes, links = [grown(config, steps) for steps in (0, 5, 20, 20, 40)], 0
    for batch in develop(genomes, substrate, 2):
        for b, member in enumerate(batch.members):
            whole = SimpleNamespace(genome_config=config)
            ask = neat.nn.FeedForwardNetwork.create(genomes[member].to_neat(), whole).activate
            hidden = range(1, len(batch.sizes) - 1)
            places = [
                batch.positions[b, batch.among_hidden(n)][: batch.counts[b, n]] for n in hidden
            ]
            places, possible = [np.array(substrate.inputs), *places, np.array(substrate.outputs)], 0
            for pair in substrate.pairs:
                expected = np.zeros(batch.patterns[pair].shape[1:])
                for (s, source), (t, target) in product(*(enumerate(places[n]) for n in pair)):
                    if pair[0] == pair[1] and s == t:
                        continue
                    said, switch = ask(features(substrate, source, target)), outputs.switch(pair)
                    weight, possible = said[outputs.weight(pair)], possible + 1
                    is_on = (not switch or said[switch] > 0) and abs(
                        weight
                    ) > substrate.link_threshold
                    expected[s, t] = weight * is_on
                np.testing.assert_allclose(batch.patterns[pair][b], expected, rtol=1e-6, atol=1e-9)
                links += np.count_nonzero(expected)
            assert batch.possible_links[b] == possible
    assert links > 50


def test_a_grid_lies_as_a_picture_is_seen():
    assert Grid((2, 2)).points.tolist() == [[-0.5, 0.5], [0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]]
    assert Substrate(Grid((1, 1, 2)), hidden=[]).outputs == ((0, 1, 1),)


LAYOUTS = {
    "direct links": {"hidden": [3, 2], "links": "all"},
    "side by side": {"hidden": [3, "discovered"], "links": [(0, 1), (0, 2), (1, 3), (2, 3)]},
    "two quadtrees": {"hidden": ["discovered"] * 2, "discovery": "quadtree", "depth": 1},
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_solves_xor_and_its_model_steps_saves_and_counts_alike(layout):
    (task,) = boolean_tasks("xor")
    evaluator = Evaluator([task], Settings(substrate=layout, population=100))
    result = behaviors.search(evaluator)
    result.model.save("m.npz")
    model, details = load("m.npz"), result.best.fitness.details
    assert model.predict(task.inputs).tolist() == [0, 1, 1, 0]
    assert (model.links, model.possible_links) == (details["links"], details["possible_links"])
    assert 0 < model.links == len(model.link_ends()) <= model.possible_links
    if "discovery" not in layout:  # links within a sheet take several steps
        networks = model.networks()
        np.testing.assert_allclose(
            networks.step(task.inputs).outputs, networks(task.inputs), atol=1e-5
        )


def test_links_that_skip_a_layer_add_to_what_it_passes_on():
    settings = Settings(substrate=LAYOUTS["direct links"], modulation=behaviors.Modulation(0))
    evaluator = Evaluator([Task("t", [[0.3, -2.0]], [1], (0, 0, 0, 1), "tanh")], settings)
    model, seen = evaluator.model(evaluator.toolbox().individual()), np.array([0.3, -2.0])
    (module,) = model.modules
    for layer in module.layers:
        own = 0.5 * np.tanh(layer.gain[0].clip(0.1) * (seen @ layer.weights[0] + layer.bias[0]))
        seen = np.concatenate([seen, own])
    logit = model.networks().respond([[0.3, -2.0]]).logits.item()
    assert logit == pytest.approx(
        (seen @ module.readout[0] + module.readout_bias[0]).item(), abs=1e-4
    )


def miss(model, side):
    unseen = boxes_task(side, 60, seed=7)
    said = model.predict(unseen.inputs.reshape(-1, side, side))
    return np.linalg.norm(said - unseen.targets, axis=1).mean()


def test_boxes_are_found_and_at_three_times_the_resolution_too():
    task = boxes_task()
    result = behaviors.search(Evaluator([task], Settings(population=100, generations=30)))
    result.model.save("m.npz")
    model = load("m.npz")
    assert (result.solved, model.hidden, model.possible_links) == (True, 0, 121**2)
    assert miss(model, 11) <= 0.3
    model.redraw(33).save("large.npz")
    large = load("large.npz")
    assert miss(large, 33) <= 1.8
    np.testing.assert_allclose(large.redraw(11).modules[0].readout, model.modules[0].readout)
    with pytest.raises(InputError, match=r"pictures of \(33, 33\)"):
        large.predict(np.zeros((1, 11, 11)))


def test_a_location_s_score_is_its_mean_miss():
    pictures, targets = np.random.default_rng(0).random((9, 3, 5)), [[2, 4], [0, 1], [1, 3]] * 3
    evaluator = Evaluator([Task("t", pictures, targets, kind="location")])
    individual = evaluator.toolbox().individual()
    misses = np.linalg.norm(evaluator.model(individual).predict(pictures) - targets, axis=1)
    assert evaluator(individual).details["score"] == pytest.approx(1 - misses.mean() / 5)


def test_a_finer_picture_of_the_same_scene_gets_nearly_the_same_answer():
    def scene(side):
        x, y = Grid((side, side)).points.T
        return np.reshape([np.sin(2 * x + y), x * y, np.exp(-(x**2))], (3, side, side))

    task = Task("t", scene(16), [0, 1, 2], (0, 0, 0, 1), "tanh", "regression")
    evaluator = Evaluator([task], Settings(substrate={"hidden": [Grid((8, 8))]}))
    model = evaluator.model(evaluator.toolbox().individual())
    finer = model.redraw(32)
    assert (finer.hidden, finer.n_inputs) == (256, 1024)
    said = model.predict(scene(16))
    np.testing.assert_allclose(finer.predict(scene(32)), said, atol=0.1 * abs(said).max())


def test_what_cannot_be_drawn_again_is_refused():
    evaluator = Evaluator(boolean_tasks("xor"))
    model = evaluator.model(evaluator.toolbox().individual())
    assert model.redraw(depth=2).hidden > model.hidden
    with pytest.raises(InputError, match="no grid"):
        model.redraw(5)
    with pytest.raises(InputError, match="other inputs or outputs"):
        model.redraw(cppn_inputs=["distance"])
    with pytest.raises(InputError, match="limit"):
        model.redraw(inputs=Grid((1000, 1000)), depth=5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            {"inputs": Grid((100, 100)), "outputs": Grid((100, 100)), "hidden": []},
            "100,000,000 links",
        ),
        ({"hidden": 8}, "list of sheets"),
        ({"hidden": [4], "depth": 2}, "depth: only for"),
        ({"hidden": [4], "links": [(0, 2)]}, "sheet 1 is on no path"),
        ({"links": [(0, 1), (2, 1)]}, "later sheet"),
        ({"links": [(0, 7)]}, "from 0 to 2"),
        ({"inputs": "discovered"}, "only hidden sheets"),
        ({"inputs": [(0, 1), (2,)]}, "pairs"),
        ({"hidden": [], "topology": "with_self"}, "needs a hidden sheet"),
        ({"locality": "x"}, "needs expression"),
        ({"locality": "z", "expression": "output"}, "axis"),
        ({"cppn_inputs": ["angle"]}, "CPPN input"),
    ],
)
def test_a_design_that_cannot_be_drawn_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Substrate(**options)
