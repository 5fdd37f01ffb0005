"""The contract of an environment, and how one is found."""

import random
import sys
from functools import partial

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium import spaces

from deap_geaf.behaviors import EpisodeEvaluator, Task, episode_tasks
from deap_geaf.behaviors.tasks.seeds import TRAINING
from deap_geaf.control import engines, functional
from deap_geaf.control.finding import read_variant
from deap_geaf.errors import InputError, MissingExtra
from tests.control.worlds import LINE, SMALL, Recall, play, random_model

MEMORIES = [None, "recurrent", "plastic"]


def gymnax_return(environment, act, seed):
    """By a plain loop over the environment's own functions, with the same keys."""
    env, params, key, total = environment.env, environment.params, jax.random.key(seed), 0.0
    (observation, state), step = env.reset_env(key, params), jax.jit(env.step_env)
    act.reset()
    for time in range(params.max_steps_in_episode):
        noise = jax.random.fold_in(key, time + 2**16)
        observation, state, reward, ended, _ = step(noise, state, act(observation), params)
        total += float(reward)
        if ended:
            break
    return total


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("encoding", ["direct", "substrate"])
def test_evolution_sees_the_returns_of_the_controllers(encoding, memory):
    tasks = [
        *episode_tasks(["CartPole-v1", "Pendulum-v1,max_episode_steps=20"]),
        Task.from_environment(partial(gymnasium.make, "MountainCarContinuous-v0", 15)),
    ]
    settings = SMALL.changed(hidden=(4, 3)) if encoding == "direct" else SMALL.changed(hidden=12)
    settings = settings.changed(encoding=encoding, memory=memory, episodes=2)
    evaluator, individual, model = random_model(tasks, settings)
    runs = [partial(gymnax_return, task.environment) for task in tasks[:2]]
    runs.append(partial(play, tasks[2].environment.make()))
    expected = [
        np.mean([run(model.controller(task.name), TRAINING + i) for i in range(2)])
        for task, run in zip(tasks, runs, strict=True)
    ]
    assert evaluator(individual).details["scores"] == pytest.approx(expected, rel=1e-3)


def test_xla_plays_the_same_episodes_as_the_vector_code(monkeypatch):
    tasks = episode_tasks("GaussianBandit-misc")
    evaluator = EpisodeEvaluator(tasks, SMALL.changed(strategy="truncation", memory="plastic"))
    population = evaluator.toolbox().population()
    ours = evaluator.batch(population)
    monkeypatch.setattr(engines, "can_map", lambda _: False)
    monkeypatch.setattr(functional, "_engine", functional._engine.__wrapped__)
    assert np.ravel(evaluator.batch(population)) == pytest.approx(np.ravel(ours), abs=1e-3)


@pytest.mark.parametrize("source", [LINE, Recall])
def test_an_episode_depends_on_neither_its_company_nor_the_cores(source):
    tasks, settings = [Task.from_environment(source)], SMALL.changed(strategy="truncation")
    one, two = (EpisodeEvaluator(tasks, settings, jobs=jobs) for jobs in (1, 2))
    population = one.toolbox().population(n=80)
    together = two.batch(population)
    assert [one(individual) for individual in population[::9]] == together[::9]
    assert len({*together}) > 1


def test_an_environment_that_draws_from_random_repeats_and_leaves_it_alone():
    class Careless(Recall):
        def step(self, action):
            return 7, random.random(), True, False, {}

    evaluator, individual, _ = random_model([Task.from_environment(Careless)])
    first, state = evaluator(individual), (random.random(), random.getstate())[1]
    assert (evaluator(individual), random.getstate()) == (first, state)


@pytest.mark.parametrize("source", [LINE, Recall])
def test_a_network_without_finite_outputs_fails(source):
    tasks = [Task.from_environment(source, activation="log(-1 - x * x)")]
    evaluator = EpisodeEvaluator(tasks, SMALL, jobs=1)
    assert evaluator(evaluator.toolbox().individual()) == (-np.inf,)


def test_observations_far_from_zero_get_the_same_inputs():
    far, farther = (
        random_model([Task.from_environment(LINE, {"offset": offset})])[2].tasks[0].interface
        for offset in (100, 5000)
    )
    assert far.scale(100.5) == pytest.approx(farther.scale(5000.5), abs=1.5)
    assert 0.3 < far.scale(101) - far.scale(100) < 10


def test_an_action_at_a_bound_is_inside_a_space_of_doubles():
    class Narrow(Recall):
        action_space = spaces.Box(np.array([-0.1, 0]), np.array([0.1, np.inf]), dtype=float)

    interface = Task.from_environment(Narrow).interface
    for logit in (-1e9, 1e9):
        assert Narrow.action_space.contains(interface.action(np, np.full(2, logit, "f")))


def test_variants_set_parameters_and_those_that_follow_from_them():
    short, long = episode_tasks(
        ["CartPole-v1, length=.25,gravity=5", "CartPole-v1,length=1,gravity=5"]
    )
    params = long.environment.params
    assert (params.length, params.polemass_length, params.gravity) == (1, 0.1, 5)
    assert (short.description, long.environment.threshold) == ({"length": 0.25}, 475)
    (longer,) = episode_tasks("CartPole-v1,max_episode_steps=900")
    assert (longer.environment.params.max_steps_in_episode, longer.environment.threshold) == (
        900,
        None,
    )
    assert read_variant("a:B-v1,on=False,map=8x8,n=3") == (
        "a:B-v1",
        {"on": False, "map": "8x8", "n": 3},
    )


def test_a_parameter_s_text_keeps_its_case():
    assert read_variant('A-v0,quoted="Big",bare=Big')[1] == {"quoted": "Big", "bare": "Big"}


class Endless(Recall):
    def step(self, action):
        return 7, 0.0, False, False, {}


class Buttons(Recall):
    action_space = spaces.MultiBinary(3)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("Cartpole-v1", "Did you mean: `CartPole`"),
        ("Blackjack-v1", "observation space is a Tuple"),
        ("Pendulum-v1,gravity=3", "has the parameters dt, g"),
        ("Pendulum-v1,g=strong", "must be like 10"),
        ("Pendulum-v1,g", "NAME=1.5"),
        ("Catch-bsuite,rows=3", "no parameter rows"),
        (Buttons, "action space is a MultiBinary"),
        (Recall(), "a function that makes"),
    ],
)
def test_what_cannot_run_is_refused_with_its_cause(source, cause):
    make = episode_tasks if isinstance(source, str) else Task.from_environment
    with pytest.raises(InputError, match=cause):
        make(source)


def test_an_episode_without_an_end_is_refused(monkeypatch):
    monkeypatch.setattr("deap_geaf.control.stateful.MAX_STEPS", 20)
    with pytest.raises(InputError, match="max_episode_steps"):
        random_model([Task.from_environment(Endless)])


@pytest.mark.parametrize("module", ["gymnasium", "gymnax"])
def test_a_missing_extra_is_named(module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtra, match=r"\.\[control\]"):
        episode_tasks("CartPole-v1")
