"""Peers for the control benchmarks.

Each yields once when its imports are done, and then each generation's best fitness and policies.
They get the scaling of observations that our search finds, and it is not on their clock.
"""

import random
import sys
import tempfile
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from unittest.mock import MagicMock

import gymnasium
import gymnax
import jax
import jax.numpy as jnp
import neat
import numpy as np
from evosax.algorithms import Sep_CMA_ES

from deap_geaf.cppn.config import DEFAULTS


def plain_network(weights, inputs):
    first, first_bias, second, second_bias = weights
    return jnp.tanh(inputs @ first + first_bias) @ second + second_bias


def random_weights(rng, interface, hidden, *leading):
    inputs, outputs = interface.observations.neurons, interface.actions.neurons
    shapes = (inputs, hidden), (hidden,), (hidden, outputs), (outputs,)
    return [rng.normal(0, 0.5, (*leading, *shape)).astype("f") for shape in shapes]


def usual_episode(name, interface, weights, key):
    """A ``scan`` of gymnax's ``step``, as evosax and gymnax's own examples have it."""
    env, params = gymnax.make(name)
    start, rest = jax.random.split(key)

    def step(carry, key):
        observation, state, alive, total = carry
        action = interface.action(jnp, plain_network(weights, interface.scale(observation)))
        observation, state, reward, ended, cut, _ = env.step(key, state, action, params)
        return (observation, state, alive & ~(ended | cut), total + alive * reward), alive

    keys = jax.random.split(rest, params.max_steps_in_episode)
    (*_, total), alive = jax.lax.scan(step, (*env.reset(start, params), True, 0.0), keys)
    return total, alive.sum()


def evosax(name, interface, seed):
    """Separable CMA-ES with our population, step, episodes and hidden neurons."""
    yield
    weights = random_weights(np.random.default_rng(seed), interface, 12)
    strategy, key = Sep_CMA_ES(64, weights), jax.random.key(seed)
    settings = jax.jit(lambda: strategy.default_params.replace(std_init=0.3))()
    play = jax.vmap(jax.vmap(partial(usual_episode, name, interface), (None, 0)), (0, None))

    @jax.jit
    def generation(state, key):
        key, ask, episodes, tell = jax.random.split(key, 4)
        population, state = strategy.ask(ask, state, settings)
        returns = play(population, jax.random.split(episodes, 8))[0].mean(axis=1)
        state, _ = strategy.tell(tell, population, -returns, state, settings)
        best = jax.tree.map(lambda array: array[returns.argmax()], population)
        return state, key, returns.max(), (strategy.get_mean(state), best)

    def policy(weights):
        first, first_bias, second, second_bias = map(np.asarray, weights)
        return lambda inputs: np.tanh(inputs @ first + first_bias) @ second + second_bias

    state = jax.device_get(strategy.init(key, weights, settings))  # else it would compile twice
    while True:
        state, key, best, candidates = generation(state, key)
        yield float(best), map(policy, candidates)


_NEAT = """
[NEAT]
fitness_criterion = max
fitness_threshold = 0
no_fitness_termination = True
pop_size = 150
reset_on_extinction = True
[DefaultSpeciesSet]
compatibility_threshold = 3.0
[DefaultStagnation]
species_fitness_func = max
max_stagnation = 20
species_elitism = 2
[DefaultReproduction]
elitism = 2
survival_threshold = 0.2
[DefaultGenome]
"""


def neat_python(name, interface, seed):
    """Its usual rates, on two episodes of Gymnasium's environment."""
    yield
    genome = DEFAULTS | {"activation_default": "tanh", "activation_options": "tanh"}
    genome |= {
        "num_inputs": interface.observations.neurons,
        "num_outputs": interface.actions.neurons,
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "config")
        path.write_text(_NEAT + "\n".join(f"{key} = {value}" for key, value in genome.items()))
        kinds = neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        config = neat.Config(neat.DefaultGenome, *kinds, str(path))
    random.seed(seed)
    population, env, scored = neat.Population(config), gymnasium.make(name), []

    def policy(genome):
        network = neat.nn.FeedForwardNetwork.create(genome, config)
        return lambda inputs: np.array(network.activate(inputs.tolist()))

    def evaluate(genomes, _):
        seeds = [random.getrandbits(30) + 2**30 for _ in range(2)]
        scored[:] = [genome for _, genome in genomes]
        for genome in scored:
            genome.fitness = mean_return(env, acting(interface, policy(genome)), seeds)

    while True:
        population.run(evaluate, 1)
        best = max(scored, key=lambda genome: genome.fitness)
        yield best.fitness, [policy(best)]


def tensorneat(folder, name, interface, seed):
    """NEAT as in its gymnax examples, with 150 individuals on two episodes, which suits a CPU."""
    sys.path.insert(0, str(Path(folder, "src")))
    sys.modules |= dict.fromkeys(("brax", "mujoco_playground"), MagicMock())
    from tensorneat.algorithm.neat import NEAT
    from tensorneat.common import ACT
    from tensorneat.genome import BiasNode, DefaultGenome
    from tensorneat.pipeline import Pipeline
    from tensorneat.problem.rl import GymNaxEnv

    yield

    class Problem(GymNaxEnv):
        def env_step(self, key, state, action):  # it expects the five values of an older gymnax
            *first, ended, cut, info = self.env.step(key, state, action, self.env_params)
            return *first, ended | cut, info

    def choose(_, forward, observation):
        return interface.action(jnp, forward(interface.scale(observation)))

    sizes = interface.observations.neurons, interface.actions.neurons
    genome = DefaultGenome(*sizes, 20, 50, node_gene=BiasNode(activation_options=ACT.tanh))
    algorithm = NEAT(genome, 150, 10, survival_threshold=0.1, compatibility_threshold=1.0)
    pipeline = Pipeline(algorithm, Problem(name, repeat_times=2, action_policy=choose), seed)
    with redirect_stdout(None):
        state = pipeline.setup()
    step, forward = jax.jit(pipeline.step).lower(state).compile(), jax.jit(algorithm.forward)
    transform = jax.jit(algorithm.transform)

    def policies(population, place):
        network = transform(state, jax.tree.map(lambda array: array[place], population))
        yield lambda inputs: np.asarray(forward(state, network, inputs))

    while True:
        state, population, fitness = step(state)
        fitness = np.asarray(fitness)
        yield fitness.max(), policies(population, fitness.argmax())


def acting(interface, policy):
    return lambda observation: interface.action(np, policy(interface.scale(observation)))


def mean_return(env, act, seeds):
    total = 0.0
    for seed in seeds:
        getattr(act, "reset", tuple)()
        (observation, _), over = env.reset(seed=seed), False
        while not over:
            observation, reward, ended, cut, _ = env.step(act(observation))
            total, over = total + float(reward), ended or cut
    return total / len(seeds)
