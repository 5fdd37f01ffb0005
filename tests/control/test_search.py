import gymnasium
import numpy as np
import pytest
from deap import algorithms

from deap_geaf import load
from deap_geaf.algorithms import Checkpoint, eaElitist, records_of, seeded
from deap_geaf.behaviors import (
    CONTROL,
    EpisodeEvaluator,
    Evaluator,
    Task,
    add_task,
    boolean_tasks,
    episode_tasks,
    search,
)
from deap_geaf.behaviors.tasks.seeds import UNSEEN
from deap_geaf.errors import InputError
from tests.control.worlds import LINE, SMALL, Recall, play, random_model
from tests.helpers import timeless

USUAL = {"hidden": 12, "strategy": "cma"}
STEPS = {
    "cma": SMALL,
    "plus": SMALL.changed(strategy="truncation", plus=True),
    "speciated": SMALL.changed(encoding="substrate", **USUAL),
}


def line(**parameters):
    return Task.from_environment(LINE, parameters)


def test_one_network_solves_two_of_gymnasium_s_tasks():
    result = search(EpisodeEvaluator(episode_tasks(["CartPole-v1", "MountainCar-v0"])))
    assert (result.solved, result.logbook.stopped_by) == (True, "solved")
    for name, reported in result.scores.items():
        env, act = gymnasium.make(name), result.model.controller(name)
        judged = np.mean([play(env, act, seed) for seed in range(20)])
        assert judged == pytest.approx(reported, rel=0.06)


def test_the_reported_return_is_the_controller_s_on_unseen_episodes_and_needs_memory():
    tasks, returns = (
        [Task.from_environment(Recall, {"delay": 1}, name="Recall", threshold=0.95)],
        {},
    )
    for memory in (None, "recurrent", "plastic"):
        settings = SMALL.changed(
            memory=memory, hidden=12, episodes=8, generations=60 if memory else 5
        )
        result = search(EpisodeEvaluator(tasks, settings, jobs=1))
        own = [play(Recall(1), result.model.controller(), UNSEEN + i) for i in range(100)]
        returns[memory] = result.scores["Recall"]
        assert (returns[memory], result.solved) == (np.mean(own), bool(memory))
    assert returns[None] < 0.65


@pytest.mark.parametrize("settings", STEPS.values(), ids=STEPS)
def test_a_generation_shares_its_episodes_and_survivors_play_them_too(settings):
    evaluator, witness, _ = random_model([line(goal=0.5)], settings)
    seen = []

    def check(progress):
        population = progress.population
        assert [one.fitness.values for one in population] == evaluator.batch(population)
        seen.append(evaluator(witness))

    search(evaluator, callbacks=[check])
    assert len({*seen}) == 4


@pytest.mark.parametrize("algorithm", [eaElitist, algorithms.eaSimple])
def test_other_algorithms_take_the_toolbox(algorithm):
    evaluator = EpisodeEvaluator([line(goal=0.5)], STEPS["plus"].changed(population=30))
    toolbox = evaluator.toolbox()
    with seeded(0):
        population, _ = algorithm(toolbox.population(), toolbox, 0.2, 0.8, 3, verbose=False)
    assert [one.fitness.values for one in population] == evaluator.batch(population)


@pytest.mark.parametrize("settings", STEPS.values(), ids=STEPS)
def test_a_resumed_run_is_the_unbroken_one_through_its_restarts(settings):
    def run(generations, checkpoint=None, goal=9):
        changed = settings.changed(generations=generations, patience=2)
        evaluator = EpisodeEvaluator([line(goal=goal), line(push=-1)], changed)
        return search(evaluator, seed=3, checkpoint=checkpoint)

    whole = run(30)
    run(7, Checkpoint("saved.npz"))
    resumed = run(30, Checkpoint("saved.npz"))
    assert any(whole.logbook.select("restarted"))
    assert timeless(records_of(resumed.logbook)) == timeless(records_of(whole.logbook))
    assert (resumed.scores, resumed.best) == (whole.scores, whole.best)
    with pytest.raises(InputError, match="changed"):
        run(30, Checkpoint("saved.npz"), goal=8)


def test_without_a_threshold_restarts_try_other_activations_until_none_gains():
    tried = set()
    evaluator = EpisodeEvaluator([line(goal=9)], SMALL.changed(generations=500, patience=3))
    note = lambda progress: tried.add(evaluator.model(progress.population[0]).tasks[0].activation)  # noqa: E731
    result = search(evaluator, seed=1, callbacks=[note])
    assert (result.logbook.stopped_by, result.solved) == ("stagnation", False)
    assert "tanh(x)" in tried
    assert len(tried) > 1


def test_a_description_between_trained_ones_gets_its_own_behavior():
    goals = (-0.8, -0.3, 0.3, 0.8)
    tasks = [Task.from_environment(LINE, {"goal": g}, description={"goal": g}) for g in goals]
    evaluator = EpisodeEvaluator(tasks)
    search(EpisodeEvaluator(tasks, evaluator.settings.changed(generations=100))).model.save("m.npz")
    model = load("m.npz")
    assert model.described({"goal": 0.3}).tasks[0].nt == pytest.approx(model.tasks[2].nt, abs=1e-5)
    for goal in (-0.55, 0, 0.55):
        act, place = model.controller(description={"goal": goal}), 0.9
        for _ in range(12):
            place += 0.3 * act([place])[0]
        assert place == pytest.approx(goal, abs=0.1)
    with pytest.raises(InputError, match="gives goal, not speed"):
        model.controller(description={"speed": 1})


def test_an_added_task_may_be_wider_and_leaves_the_others_as_they_were():
    before = search(EpisodeEvaluator([line(goal=0.5)], SMALL.changed(memory="plastic"))).model
    result = add_task(before, *episode_tasks("CartPole-v1"))
    result.model.save("m.npz")
    old, new = before.controller(), load("m.npz").controller("Line,goal=0.5")
    assert [old([x]) for x in (-1, 0.2, 3)] == [new([x]) for x in (-1, 0.2, 3)]
    assert result.solved
    assert play(gymnasium.make("CartPole-v1"), load("m.npz").controller("CartPole-v1"), 0) > 400


def test_a_fitness_function_steps_with_memory_and_gets_a_seed_for_each_generation():
    seeds = []

    def recall(networks, seed):
        seeds.append(seed)
        cues = np.random.default_rng(seed).choice([-1, 1], (16, 1))
        step = networks.step(cues)
        for _ in range(3):
            step = networks.step(0 * cues, step.memory)
        return (np.sign(step.logits) == cues).mean(axis=(2, 3))

    settings = CONTROL.changed(memory="recurrent", threshold=1, generations=30, population=8)
    result = search(Evaluator([Task("recall")], settings, fitness=recall, shape=(1, 1)), seed=2)
    assert result.solved
    assert len({*seeds} - {UNSEEN}) == result.generation + 1


def test_a_front_trades_returns_against_neurons():
    settings = STEPS["speciated"]
    evaluator = EpisodeEvaluator([line(goal=0.5)], settings, objectives={"score": 1, "hidden": -1})
    front = search(evaluator).front
    assert [point.size for point in front] == sorted({point.model.hidden for point in front})


def with_own_mutation():
    evaluator = EpisodeEvaluator([line()], SMALL)
    toolbox = evaluator.toolbox()
    toolbox.register("mutate", lambda individual: (individual,))
    search(evaluator, toolbox)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Evaluator([line()]), "EpisodeEvaluator"),
        (lambda: EpisodeEvaluator(boolean_tasks("xor")), "needs an environment"),
        (
            lambda: Evaluator(boolean_tasks("xor"), CONTROL.changed(memory="plastic")),
            "memory is for",
        ),
        (lambda: EpisodeEvaluator([line()], CONTROL.changed(plus=True)), "not for strategy"),
        (lambda: EpisodeEvaluator([line()], CONTROL.changed(loss="squared")), "no loss"),
        (lambda: episode_tasks("CartPole-v1", thresholds={"Pendulum-v1": 0}), "unknown task"),
        (lambda: Task("a", description={"goal": "far"}), "a description is like"),
        (with_own_mutation, "no use for mutate"),
    ],
)
def test_what_cannot_apply_is_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
