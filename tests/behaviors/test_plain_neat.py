from pathlib import Path
from types import SimpleNamespace

import gymnasium
import neat
import numpy as np
import pytest

from deap_geaf import behaviors, cppn, load
from deap_geaf.behaviors import NEAT, EpisodeEvaluator, Evaluator, Task, boolean_tasks
from deap_geaf.behaviors.tasks.seeds import training_seed
from deap_geaf.errors import InputError
from deap_geaf.plots.behaviors import explain
from tests.helpers import refusal, report

SIGMOIDS = """
[NEAT]
pop_size = 150
[DefaultGenome]
num_inputs = {}
num_outputs = 1
feed_forward = {}
activation_default = sigmoid
activation_options = sigmoid
activation_mutate_rate = 0
"""


def test_a_neat_python_file_evolves_a_network_that_neat_python_runs_alike():
    Path("xor.ini").write_text(SIGMOIDS.format(2, True))
    options = "behaviors", "--tasks", "xor", "--config", "xor.ini"
    assert "neat" in refusal(*options)
    (run,) = report(*options, "--encoding", "neat", "--no-tracking")["runs"]
    model, (task,) = load(run["model"]), boolean_tasks("xor")
    assert model.predict(task.inputs).tolist() == [0, 1, 1, 0]
    assert (run["links"], run["hidden"]) == (model.links, model.hidden)
    config = SimpleNamespace(genome_config=cppn.Config.from_file("xor.ini"))
    network = neat.nn.FeedForwardNetwork.create(model.genome.to_neat(), config)
    expected = [network.activate(row)[0] for row in task.inputs.tolist()]
    np.testing.assert_allclose(model.predict_proba(task.inputs)[:, 1], expected, atol=1e-6)
    assert "one for each task" in refusal("behaviors", "--encoding", "neat", "--config", "xor.ini")
    assert "--depth" in refusal("behaviors", "--encoding", "neat", "--depth", 2)


def test_several_tasks_are_told_apart_by_further_inputs():
    tasks = boolean_tasks("and,or")
    result = behaviors.search(Evaluator(tasks, NEAT))
    for task in tasks:
        assert result.model.predict(task.inputs, task.name).tolist() == task.targets.tolist()
    assert "network.png" in explain(result.model, tasks, result.logbook)


@pytest.mark.parametrize("feed_forward", [True, False])
def test_one_output_balances_the_pole_in_gymnasium(feed_forward):
    Path("pole.ini").write_text(SIGMOIDS.format(4, feed_forward))
    settings = NEAT.with_config(cppn.Config.from_file("pole.ini")).changed(population=60)
    result = behaviors.search(EpisodeEvaluator(behaviors.episode_tasks(["CartPole-v1"]), settings))
    result.model.save("m.npz")
    returns = [play(load("m.npz").controller(), seed)[0] for seed in range(5)]
    assert result.solved
    assert np.median(returns) == 500


def play(act, seed):
    env, total, over = gymnasium.make("CartPole-v1"), 0, False
    observation, _ = env.reset(seed=seed)
    while not over:
        observation, reward, ended, cut, _ = env.step(act(observation))
        total, over = total + reward, ended or cut
    return total, observation


def test_a_recurrent_genome_s_episode_is_that_of_its_controller():
    task = Task.from_environment(lambda: gymnasium.make("CartPole-v1"), name="pole")
    settings = NEAT.changed(memory="recurrent", episodes=1, neat={"num_hidden": 2})
    evaluator = EpisodeEvaluator([task], settings, jobs=1, descriptors=["behavior"])
    population = evaluator.toolbox().population(n=6)
    for individual, scored in zip(population, evaluator.batch(population), strict=True):
        total, last = play(evaluator.model(individual).controller(), training_seed(0))
        assert scored.details["scores"] == [total]
        np.testing.assert_allclose(scored.details["behavior"], last)


def test_a_fitness_function_steps_a_recurrent_genome_until_it_remembers():
    def recall(networks):
        step = networks.step([[-1.0], [1.0]])
        for _ in range(3):
            step = networks.step([[0.0], [0.0]], step.memory)
        return step.outputs[:, 0, 1, 0] - step.outputs[:, 0, 0, 0]

    def best(memory):
        settings = NEAT.changed(memory=memory, threshold=0.9, generations=20)
        return behaviors.search(Evaluator([Task("t")], settings, fitness=recall, shape=(1, 1)))

    assert best("recurrent").solved
    assert best(None).best_fitness == 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"tied": True}, "tied"),
        ({"cppn": {"num_hidden": 1}}, "cppn"),
        ({"neat": {"num_outputs": 2}}, "2 outputs"),
    ],
)
def test_what_plain_neat_cannot_use_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        Evaluator(boolean_tasks("xor"), NEAT.changed(**changes))
