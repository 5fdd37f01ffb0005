"""One contract for each part of the search for behaviors, which all its implementations keep."""

import json

import jax
import numpy as np
import pytest
from deap import base

from deap_geaf.algorithms.individuals import IndividualStore
from deap_geaf.behaviors import NEAT, PRESETS, SPARSE, Evaluator, Settings, Task, boolean_tasks
from deap_geaf.behaviors.defaults import completed
from deap_geaf.behaviors.spaces import DirectSpace, SubstrateSpace, WaveSpace

SPACES = {
    "direct": DirectSpace(Settings(encoding="direct", hidden=(5, 7), recurrent=True), 3, 2, 4),
    "substrate": SubstrateSpace(completed(Settings(), []), 3, 2, 4),
    "sparse substrate": SubstrateSpace(completed(Settings().sparse(), []), 3, 2, 4),
    "waves": WaveSpace(completed(SPARSE, []), 3, 2, 4),
    "tied substrate": SubstrateSpace(PRESETS["paper"].changed(substrate={"depth": 2}), 3, 2, 4),
}


@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_a_space(space):
    toolbox = base.Toolbox()
    space.register(toolbox, (1.0, -2.0))
    genomes = [toolbox.individual() for _ in range(12)]
    genomes[:2] = toolbox.mate(*genomes[:2])
    (genomes[2],) = toolbox.mutate(genomes[2])
    store = IndividualStore(toolbox, genomes)
    copies = store.load(json.loads(json.dumps(store.dump(genomes))))
    assert copies == genomes
    assert {one.fitness.weights for one in (*genomes, *copies)} == {(1.0, -2.0)}

    batches = list(space.decode(genomes, lambda _: 5))
    assert sorted(np.concatenate([batch.members for batch in batches])) == [*range(12)]
    for batch in batches:
        assert len(batch.members) <= 5
        assert (batch.weights.layers[0].weights.shape[1], batch.weights.readout.shape[2]) == (3, 2)
        assert batch.hidden.max() <= space.widest * len(batch.weights.layers)
        (alone,) = space.decode([genomes[batch.members[-1]]], lambda _: 1)
        for own, among_others in zip(
            *map(jax.tree.leaves, (alone.weights, batch.weights)), strict=True
        ):
            np.testing.assert_array_equal(own[0], among_others[-1])
    assert json.dumps([space.describe(genomes, genomes[0]), space.drawing(genomes[-1], alone)])


def distance(networks):
    return abs(networks([[0.0, 1.0]])[:, :, 0, 0] - [0.1, 0.9])


DIRECT = Settings(encoding="direct", population=30)
OWN = {"tasks": [Task("a"), Task("b")], "shape": (2, 1)}
x = np.linspace(0, 1, 9)
EVALUATORS = {
    "patterns": Evaluator(boolean_tasks("xor,0010"), DIRECT),
    "every kind of pattern": Evaluator(
        [Task(kind, x[:, None], y, kind=kind) for kind, y in
         {"bounded": x, "regression": 0.1 * x, "multiclass": (2 * x).round()}.items()],
        DIRECT,
    ),
    "plain NEAT": Evaluator(boolean_tasks("0011,0010"), NEAT.changed(population=30)),
    "returns": Evaluator(settings=DIRECT, fitness=lambda n: -distance(n), **OWN),
    "costs": Evaluator(settings=DIRECT, fitness=distance, objectives={"score": -1}, **OWN),
}  # fmt: skip


@pytest.mark.parametrize("evaluator", EVALUATORS.values(), ids=EVALUATORS)
def test_a_scoring(evaluator):
    scoring, population = evaluator.scoring, evaluator.toolbox().population()
    scores, losses, *_ = evaluator.measure(population)
    assert scores.shape == losses.shape == (30, len(evaluator.tasks))
    assert np.corrcoef(evaluator.grading.sign * scores[:, 0], losses[:, 0])[0, 1] < -0.3
    for individual, own in zip(population[:5], scores, strict=False):
        np.testing.assert_allclose(scoring.of_model(evaluator.model(individual)), own, atol=1e-5)
