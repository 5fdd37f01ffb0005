"""Classic control: steps a second, the time to solve beside peers, and five tasks at once.

python benchmarks/control.py steps|solving|together [--tensorneat FOLDER] [--results FILE]

It needs the extras `control` and `control-peers`, and for TensorNEAT a clone of it.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from statistics import median

import control_peers as peers
import gymnasium
import jax
import numpy as np
from common import best_seconds, one_core, print_machine, print_table, remembered, run_command

from deap_geaf import behaviors, load
from deap_geaf.algorithms import seeded

THRESHOLDS = {
    "CartPole-v1": 475,
    "Acrobot-v1": -100,
    "Pendulum-v1": -200,
    "MountainCar-v0": -110,
    "MountainCarContinuous-v0": 90,
}
SEEDS, LIMIT = range(10), 20

_PROCESSES = get_context("forkserver")
_PROCESSES.set_forkserver_preload(["deap_geaf.behaviors", "flax.linen", "gymnasium", "pandas"])


def judged(name, act):
    """The mean return of 100 episodes in Gymnasium's own environment."""
    return peers.mean_return(gymnasium.make(name), act, range(100))


def steps():
    """256 networks of 16 neurons on 4 episodes each. Only steps of a living episode count."""
    rows = []
    for name in ("CartPole-v1", "Acrobot-v1", "Pendulum-v1"):
        settings = behaviors.CONTROL.changed(hidden=16, episodes=4, population=256)
        rates = [our_rate(name, settings, "tanh"), our_rate(name, settings, None)]
        usual = [usual_rate(name, shared) for shared in (False, True)]
        ratios = [f"{rates[0] / rate:.1f}" for rate in usual]
        rows.append([name, *(f"{rate / 1e6:.1f}" for rate in (*rates, *usual)), *ratios])
    header = ["ours, tanh", "ours, evolved", "vmap", "vmap, shared keys", "ratio", "to shared keys"]
    print_table(["Million steps a second", *header], rows)


def our_rate(name, settings, activation):
    """Through ``toolbox.map``, on long episodes: random networks, but trained ones for CartPole."""
    tasks = behaviors.episode_tasks(name, activation=activation)
    trained = behaviors.EpisodeEvaluator(behaviors.episode_tasks(name, activation="tanh"), settings)
    toolbox = trained.toolbox()
    evaluator = behaviors.EpisodeEvaluator(tasks, settings, jobs=1)
    with seeded(0):
        population, _ = toolbox.evolve(
            toolbox.population(), ngen=60 * (name == "CartPole-v1"), verbose=False
        )
        for individual in population:  # the grammar's activations, all mixed
            individual.genes[0] = individual.genes[0]._replace(
                codons=evaluator.genome.initial().codons
            )
    toolbox = evaluator.toolbox()
    run = partial(toolbox.map, toolbox.evaluate, population)
    return sum(scored.counts["steps"] for scored in run()) / best_seconds(run, 20)


def usual_rate(name, shared):
    """Here every step counts, also after an episode's end, since ``scan`` runs them all."""
    (task,) = behaviors.episode_tasks(name)
    weights = peers.random_weights(np.random.default_rng(0), task.interface, 16, 256)
    keys = jax.random.split(jax.random.key(0), 4 if shared else (256, 4))
    episodes = jax.vmap(partial(peers.usual_episode, name, task.interface), (None, 0))
    play = jax.jit(jax.vmap(episodes, (0, None if shared else 0)))
    seconds = best_seconds(lambda: jax.block_until_ready(play(weights, keys)))
    return 1024 * task.environment.params.max_steps_in_episode / seconds


def ours(name, seed):
    started = time.perf_counter()
    tasks = behaviors.episode_tasks(name, thresholds={name: THRESHOLDS[name]})
    model = behaviors.search(behaviors.EpisodeEvaluator(tasks), seed=seed).model
    seconds = time.perf_counter() - started
    return seconds if judged(name, model.controller()) >= THRESHOLDS[name] else None


def peer(generations, interface, name, seed):
    """The seconds until a generation's best passes the judge, whose time is not counted."""
    seconds, env, threshold = 0, gymnasium.make(name), THRESHOLDS[name]
    running = generations(name, interface, seed)
    next(running)  # its imports
    while seconds < LIMIT:
        started = time.perf_counter()
        fitness, policies = next(running)
        seconds += time.perf_counter() - started
        for policy in policies if fitness >= threshold else ():
            act = peers.acting(interface, policy)
            is_near = peers.mean_return(env, act, range(5)) >= threshold - 0.3 * abs(threshold)
            if is_near and judged(name, act) >= threshold:
                return seconds
    return None


def scaled_interface(name):
    evaluator = behaviors.EpisodeEvaluator(behaviors.episode_tasks(name))
    return evaluator.model(evaluator.toolbox().individual()).tasks[0].interface


def in_new_process(function, *arguments):
    """With the imports done, and nothing compiled."""
    with ProcessPoolExecutor(1, _PROCESSES) as pool:
        return pool.submit(function, *arguments).result()


def solving(options):
    contestants = {"neat-python": peers.neat_python, "evosax": peers.evosax}
    if options.tensorneat:
        contestants["TensorNEAT"] = partial(peers.tensorneat, options.tensorneat)
    rows = []
    for name in options.environments:
        interface = in_new_process(scaled_interface, name)
        runners = {who: partial(peer, one, interface) for who, one in contestants.items()}
        rows.append([name])
        for who, runner in {"ours": ours, **runners}.items():
            times = []
            for seed in SEEDS:
                run = partial(in_new_process, runner, name, seed)
                seconds = remembered(options.results, ("solving", name, who, seed), run)
                times.append(seconds if seconds and seconds <= LIMIT else None)
                if times.count(None) > len(SEEDS) / 2:  # the median is past the limit
                    break
            middle = median(np.inf if seconds is None else seconds for seconds in times)
            shown = f"{middle:.2f} s" if middle < np.inf else f"over {LIMIT} s"
            rows[-1].append(f"{shown} ({len(times) - times.count(None)} of {len(times)})")
    print_table(["Median time (solved)", "ours", *contestants], rows)


def together(options):
    """The command with its defaults, so that Pendulum has no threshold."""

    def run(seed):
        arguments = [word for name in THRESHOLDS for word in ("--env", name)]
        with tempfile.TemporaryDirectory() as out:
            arguments += ["--seed", seed, "--out", out, "--no-tracking"]
            report, seconds, _ = run_command("behaviors", *arguments)
            model = load(out)
        returns = {name: judged(name, model.controller(name)) for name in THRESHOLDS}
        return {"seconds": seconds, "generation": report["runs"][0]["generation"], **returns}

    runs = [remembered(options.results, ("together", seed), partial(run, seed)) for seed in SEEDS]
    rows = [
        [
            seed,
            *(f"{value:.0f}" for value in own.values()),
            all(own[n] >= t for n, t in THRESHOLDS.items()),
        ]
        for seed, own in enumerate(runs)
    ]
    print_table(["Seed", *runs[0], "solved"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=["steps", "solving", "together"])
    parser.add_argument("--environments", nargs="+", default=THRESHOLDS)
    parser.add_argument("--tensorneat")
    parser.add_argument("--results", default="runs/control.jsonl")
    options = parser.parse_args()
    print_machine()
    if options.part == "together":
        together(options)
    elif options.part == "solving":
        with one_core():
            solving(options)
    else:
        with one_core():  # XLA counts the cores once, and in this process it has seen them all
            in_new_process(steps)
