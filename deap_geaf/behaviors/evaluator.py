"""The fitness of an individual: decode its network, and run it on every task."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from deap_geaf.algorithms import batched_map, selTruncation
from deap_geaf.algorithms.batching import Spread
from deap_geaf.algorithms.content import digest
from deap_geaf.algorithms.identity import Facts, facts_of_settings
from deap_geaf.behaviors import scoring
from deap_geaf.behaviors.direct import DirectEncoding
from deap_geaf.behaviors.drawn import Decoded, SubstrateEncoding
from deap_geaf.behaviors.interpreter import primitives_of
from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Weights
from deap_geaf.behaviors.networks import Networks
from deap_geaf.behaviors.settings import Settings
from deap_geaf.behaviors.task_genes import Individual, TaskGenome, body_of
from deap_geaf.behaviors.tasks import Task, check_together
from deap_geaf.errors import InputError
from deap_geaf.fitness import worst

#: From networks to their scores, higher being better: (networks,) or (networks, tasks).
FitnessFunction = Callable[[Networks], Any]

# A jitted call computes about this many activations. Its size depends on nothing but the shapes,
# so an individual's fitness does not depend on its company.
_BATCH_FLOATS = 2**17
_MAX_BATCH = 256
_SPREAD_PART = 128
_SOLVED_SHARE, _UNSOLVED_COST = 0.1, 0.3
_AGGREGATE: dict[str, Any] = {"product": np.prod, "min": np.min, "mean": np.mean}


class Evaluator:
    """A DEAP ``evaluate`` for CPPNs or vectors, with or without task genes.

    Args:
        tasks: The behaviors.
        settings: The encoding and the objective.
        fitness: Your own function of ``Networks``, in place of the tasks' data.
        shape: The inputs and outputs of a network, where the tasks have no data.
        frozen: Modules whose logits are added to each network's, as ``add_task`` needs.
    """

    def __init__(
        self,
        tasks: Sequence[Task],
        settings: Settings | None = None,
        *,
        fitness: FitnessFunction | None = None,
        shape: tuple[int, int] | None = None,
        frozen: Sequence[Weights] = (),
    ) -> None:
        check_together(tasks)
        self.tasks, self.settings = list(tasks), settings or Settings()
        self.frozen, self._function = tuple(frozen), fitness
        has_data = all(task.inputs is not None for task in tasks)
        if not has_data and not (fitness and shape):
            raise InputError("tasks without data need a fitness function and a shape")
        self.shape: tuple[int, int] = shape or (
            tasks[0].inputs.shape[1],
            max(task.outputs for task in tasks),
        )
        self.patterns = scoring.Patterns.of(tasks, self.shape[1]) if has_data else None
        self.genome = TaskGenome(tasks, self.settings.grammar)
        self.encoding = (
            DirectEncoding(self.settings, *self.shape, len(tasks))
            if self.settings.encoding == "direct"
            else SubstrateEncoding(self.settings, *self.shape)
        )
        usual = ("loss", "margin") if self.genome.evolving else ("accuracy_then_loss", "balanced")
        self.objective = "accuracy" if fitness else self.settings.objective or usual[0]
        self.loss = self.settings.loss or usual[1]
        #: The fitness weights that individuals need.
        self.weights = (1.0, -1.0) if self.objective == "accuracy_then_loss" else (1.0,)
        self._counts: Counter[str] = Counter()

    def __call__(self, individual: Any) -> tuple[float, ...]:
        return self.batch([individual])[0]

    def batch(self, individuals: Sequence[Any], spread: Spread | None = None) -> list[Any]:
        """The fitness values of many individuals."""
        if not individuals:
            return []
        if spread is None:
            results = self.measure(individuals)
        else:
            starts = range(0, len(individuals), _SPREAD_PART)
            parts = spread(self.measure, [individuals[i : i + _SPREAD_PART] for i in starts])
            results = tuple(map(np.concatenate, zip(*parts, strict=True)))
        scores, losses, hidden, cut = results
        counts = {"hidden": hidden.sum(), "empty": (hidden == 0).sum(), "cut": cut.sum()}
        self._counts.update({"networks": len(hidden), **counts})

        accuracy, loss = _AGGREGATE[self.settings.aggregation](scores, axis=1), losses.mean(axis=1)
        if self.objective == "loss":
            # A solved task counts for little, or polishing it would pay more than solving the next.
            solved = scores >= self.settings.threshold
            losses = np.where(
                solved, _SOLVED_SHARE * np.minimum(losses, 1), losses + _UNSOLVED_COST
            )
            accuracy = np.exp(-losses.mean(axis=1)) + solved.all(axis=1)
        values = np.stack([accuracy, loss][: len(self.weights)], axis=1)
        sound = np.isfinite(scores).all(axis=1)
        values[~sound] = worst(self.weights)
        if self.genome.evolving:
            for individual, own, ok in zip(individuals, losses.tolist(), sound, strict=True):
                individual.losses = own if ok and len(own) == len(self.tasks) else ()
        return list(map(tuple, values.tolist()))

    def measure(self, individuals: Sequence[Any], alone: bool = False) -> tuple[np.ndarray, ...]:
        """Scores and losses by task, hidden neurons, and whether a bound cut the substrate."""
        # JAX works on one batch in the background while the next is decoded.
        pending = [(d, self._assess(networks)) for d, networks in self.decode(individuals, alone)]
        parts = [
            (*(np.asarray(array, float)[: len(d.members)] for array in result), d.hidden, d.cut)
            for d, result in pending
        ]
        order = np.argsort(np.concatenate([decoded.members for decoded, _ in pending]))
        return tuple(np.concatenate(column)[order] for column in zip(*parts, strict=True))

    def decode(
        self, individuals: Sequence[Any], alone: bool = False
    ) -> Iterator[tuple[Decoded, Networks]]:
        """The individuals' networks, in batches of one size; ``alone``, each unpadded."""
        nt, expressions, choices = self.genome.read(individuals)
        primitives = tuple(sorted({*self.genome.primitives, *primitives_of(expressions)}))
        patterns = self.patterns.targets.size if self.patterns else len(self.tasks)

        def batch_size(hidden: int) -> int:
            return 1 if alone else min(max(_BATCH_FLOATS // (patterns * hidden), 1), _MAX_BATCH)

        for decoded in self.encoding.decode([*map(body_of, individuals)], batch_size):
            rows, modules = decoded.members, (*self.frozen, decoded.weights)
            size = batch_size(max(layer.bias.shape[1] for layer in decoded.weights.layers))
            how = self.settings.modulation
            yield (
                decoded,
                Networks(modules, nt[rows], expressions, choices[rows], how, size, primitives),
            )

    def model(self, individual: Any) -> Model:
        """The network that an individual stands for."""
        ((decoded, _),) = self.decode([individual], alone=True)
        nt, expressions, choices = self.genome.read([individual])
        tasks = [
            replace(task, nt=task.nt or tuple(vector.tolist()), activation=expressions[choice].text)
            for task, vector, choice in zip(self.tasks, nt[0], choices[0], strict=True)
        ]
        drawing = None
        if isinstance(self.encoding, SubstrateEncoding) and decoded.positions is not None:
            drawing = {
                "inputs": self.encoding.substrate.inputs,
                "outputs": self.encoding.substrate.outputs,
                "hidden": decoded.positions[0, : decoded.hidden[0]].tolist(),
                "cppn": body_of(individual).to_json(),
            }
        modules = [*self.frozen, jax.tree.map(np.array, decoded.weights)]
        return Model(tasks, modules, self.settings.modulation, drawing)

    def scores(self, individual: Any) -> dict[str, float]:
        """Each task's score, by the model that would be saved, or by your fitness function."""
        if self._function:
            return self._by_task(self.measure([individual], alone=True)[0][0])
        model = self.model(individual)
        return {task.name: model.score(task) for task in self.tasks}

    def describe(self, population: Sequence[Any]) -> dict[str, Any]:
        """The best individual's scores, sizes, and counts since the last call."""
        (best,) = selTruncation(population, 1)
        measured, _, hidden, _ = self.measure([best], alone=bool(self._function))
        scores, threshold = self._by_task(measured[0]), self.settings.threshold
        solved = min(scores.values()) >= threshold and min(self.scores(best).values()) >= threshold
        counts, self._counts = self._counts, Counter()
        bodies = [*map(body_of, population)] if isinstance(best, Individual) else population
        return {
            "accuracy": scores,
            "solved": int(solved),
            "hidden": {
                "best": int(hidden[0]),
                "mean": float(counts["hidden"] / (counts["networks"] or 1)),
            },
            "substrates": {"empty": int(counts["empty"]), "cut": int(counts["cut"])},
            **self.encoding.describe(bodies, body_of(best)),
        }

    def identify(self) -> Facts:
        """What a checkpoint must find unchanged. A fitness function's own data is not known."""
        arrays = [np.asarray(a) for task in self.tasks for a in (task.inputs, task.targets)]
        arrays += map(np.asarray, jax.tree.leaves(self.frozen))
        return {
            "tasks": [(task.name, task.kind, task.nt, task.activation) for task in self.tasks],
            "shape": self.shape,
            "data": None if self._function else digest(arrays),
            **facts_of_settings(self.settings),
        }

    def dump_state(self) -> dict[str, int]:
        """The counts since the last ``describe``, for a checkpoint."""
        return dict(self._counts)

    def load_state(self, state: dict[str, int]) -> None:
        """Take back what ``dump_state`` returned."""
        self._counts = Counter(state)

    def register(self, toolbox: Any) -> None:
        """Make this the toolbox's ``evaluate``, batched, described and checkpointed."""
        toolbox.register("evaluate", self)
        toolbox.register("map", batched_map)
        for name in ("describe", "dump_state", "load_state"):
            toolbox.register(name, getattr(self, name))

    def _by_task(self, scores: np.ndarray) -> dict[str, float]:
        names = [task.name for task in self.tasks] if len(scores) == len(self.tasks) else ["all"]
        return dict(zip(names, np.nan_to_num(scores).tolist(), strict=True))

    def _assess(self, networks: Networks) -> Any:
        if self._function:
            scores = np.array(self._function(networks), float)
            if scores.shape not in ((len(networks),), (len(networks), len(self.tasks))):
                raise InputError(
                    f"the fitness function must return one score for each of {len(networks)} "
                    f"networks, or for each network and task, not an array of {scores.shape}"
                )
            scores = scores.reshape(len(networks), -1)
            return scores, np.maximum(self.settings.threshold - scores, 0)
        assert self.patterns is not None
        plan, how = networks.plan(self.patterns.targets.shape[1]), networks.modulation
        return scoring.assess(networks.modules, networks.nt, plan, self.patterns, how, self.loss)
