"""Gymnasium's environments, which keep their state and run in Python."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing import current_process
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import SyncVectorEnv
from joblib.externals import loky

from deap_geaf.algorithms.processes import ignore_signals
from deap_geaf.control.environment import Effort, Environment, Episodes, Film, Played, interface_of
from deap_geaf.errors import InputError
from deap_geaf.seeding import preserving_random, seed_generators

#: Where an environment states no limit, an episode that gets this long is refused.
MAX_STEPS = 10_000


@dataclass
class StatefulEnvironment:
    """An ``Environment`` from a function that makes one of Gymnasium's.

    ``make_drawing`` makes one whose ``render`` returns pictures.
    """

    name: str
    parameters: dict[str, Any]
    make: Callable[[], gymnasium.Env[Any, Any]]
    threshold: float | None = None
    make_drawing: Callable[[], gymnasium.Env[Any, Any]] | None = None
    effort = Effort(training=2, judging=100, part=32)

    def __post_init__(self) -> None:
        with closing(self.make()) as env:
            self.interface = interface_of(self.name, env.observation_space, env.action_space)
            self._limit = (env.spec and env.spec.max_episode_steps) or MAX_STEPS

    @preserving_random()
    def play(self, episodes: Episodes) -> Played:
        seed_generators(int(episodes.seeds[0]))  # for environments that ignore their own
        makers = [lambda: _OneEpisode(self.make())] * (len(episodes.players) * len(episodes.seeds))
        with closing(SyncVectorEnv(makers)) as envs:
            return self._run(envs, episodes)

    def _run(self, envs: Any, episodes: Episodes) -> Played:
        players, seeds, interface = episodes
        shape, space, act = (len(players), len(seeds)), envs.action_space, players.start(len(seeds))

        def read(observations: np.ndarray) -> np.ndarray:
            return interface.read(np, observations.astype(np.float32).reshape(*shape, -1))

        observations, _ = envs.reset(seed=np.tile(seeds, len(players)).tolist())
        returns, steps, going = np.zeros(shape), np.zeros(shape, int), np.ones(shape, bool)
        lowest, highest = np.array([[np.inf], [-np.inf]], np.float32)
        while going.any():
            if steps.max() == self._limit:
                raise InputError(
                    f"an episode of {self.name} did not end within {self._limit:,} steps; "
                    "give it the parameter max_episode_steps"
                )
            reading = read(observations)
            lowest, highest = np.fmin(lowest, reading), np.fmax(highest, reading)
            logits = act(interface.scale(reading), going)
            sound = np.isfinite(logits).all(axis=-1)
            actions = interface.action(np, np.where(sound[..., None], logits, 0))
            observations, rewards, *_ = envs.step(actions.reshape(space.shape).astype(space.dtype))
            returns += np.where(going & ~sound, np.nan, rewards.reshape(shape))
            steps += going
            going &= sound & np.reshape([not lane.ended for lane in envs.envs], shape)
        return Played(returns, steps, lowest, highest, read(observations))

    @staticmethod
    def play_all(work: Sequence[tuple[Environment, Episodes]], jobs: int) -> Iterable[Played]:
        if jobs == 1 or len(work) == 1 or current_process().daemon:  # a daemon may have no children
            return map(_play, work)
        workers = loky.get_reusable_executor(jobs, initializer=ignore_signals)
        return workers.map(_play, work)

    def film(self, act: Callable[[Any], Any], seed: int, frames: int) -> Film:
        seen, actions, rewards = list[np.ndarray](), [], []
        with closing(_OneEpisode(self.make())) as env:
            observation, _ = env.reset(seed=seed)
            while not env.ended and len(seen) < self._limit:
                seen.append(np.ravel(observation).copy())
                actions.append(act(observation))
                observation, reward, *_ = env.step(actions[-1])
                rewards.append(reward)
        drawn = {*np.linspace(0, len(actions) - 1, frames).round()}
        return Film(np.array(seen), np.array(rewards), self._pictures(seed, actions, drawn))

    def _pictures(self, seed: int, actions: Sequence[Any], drawn: set[int]) -> list[np.ndarray]:
        """The episode once more, now that its length tells which steps to draw."""
        if not self.make_drawing:
            return []
        pictures = []
        # Drawing may need a library or a screen that is missing, and each fails in its own way.
        with suppress(Exception), closing(self.make_drawing()) as env:
            env.reset(seed=seed)
            for time, action in enumerate(actions):
                env.step(action)
                if time in drawn:
                    pictures.append(np.asarray(env.render(), np.uint8).copy())
        return pictures


def _play(pair: tuple[Environment, Episodes]) -> Played:
    environment, episodes = pair
    return environment.play(episodes)


class _OneEpisode(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Rests after its episode, where a vector environment would spend time on another."""

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        self.ended = False
        self._observation, _ = self.env.reset(**options)
        return self._observation, {}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        reward: Any = 0.0
        if not self.ended:
            self._observation, reward, terminated, truncated, _ = self.env.step(action)
            self.ended = terminated or truncated
        return self._observation, reward, False, False, {}
