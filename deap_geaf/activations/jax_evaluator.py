"""The same search over any JAX model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import jax
import numpy as np
import optax

from deap_geaf.activations.delivery import Fittest
from deap_geaf.activations.delivery.rematch import BesideStandard
from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.own_model import OwnData, fit_with, for_own_model
from deap_geaf.activations.settings import Settings, packaged_grammar
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers import feeds
from deap_geaf.activations.trainers.jax import Activations, JaxTrainer, Tree, capacity_for
from deap_geaf.activations.trainers.own_models import Training
from deap_geaf.activations.validation.reported import OnValidationData
from deap_geaf.algorithms.content import digest
from deap_geaf.algorithms.identity import Facts
from deap_geaf.data.splits import Shuffled
from deap_geaf.errors import InputError, check_range
from deap_geaf.expressions import Activation, to_jax
from deap_geaf.searching import Measure
from deap_geaf.storage import Archive, StrPath, read_archive, write_archive

Init = Callable[[jax.Array, Activations], Tree]
#: A function of the weights, the activations and a batch.
OfBatch = Callable[[Tree, Activations, Tree], Any]

_KIND = "JAX model"
_RACE_EPOCHS = (1 / 10, 1 / 3)


@dataclass(frozen=True)
class JaxModel:
    """The winner of a search: your own ``weights``, and the ``functions`` to use them with."""

    #: As text, with any constants that they learned.
    activations: list[str]
    weights: Tree
    networks: Sequence[Network] = ()
    _predict: OfBatch | None = None

    @property
    def functions(self) -> list[Callable[[Any], Any]]:
        """The activations as plain JAX functions."""
        return [*map(to_jax, self.activations)]

    @property
    def parameters(self) -> int:
        return sum(np.size(leaf) for leaf in jax.tree.leaves(self.weights))

    def predict(self, X: Any) -> Any:
        if not self._predict:
            raise InputError("give the evaluator a predict, or use the weights and functions")
        return jax.device_get(self._predict(self.weights, self.functions, X))

    def save(self, path: StrPath) -> None:
        """Write the activations and weights into one file, which ``JaxEvaluator.load`` opens."""
        leaves = jax.tree.leaves_with_path(self.weights)
        arrays = {_name(place): np.asarray(leaf) for place, leaf in leaves}
        write_archive(path, Archive(_KIND, {"activations": self.activations}, arrays))


def _name(place: tuple[Any, ...]) -> str:
    return f"weights{jax.tree_util.keystr(place)}"


@dataclass(frozen=True)
class _Functions:
    """The user's functions as a ``Learner``, which has no state."""

    init: Init
    batch_loss: OfBatch
    score: OfBatch
    optimiser: optax.GradientTransformation

    def start(self, key: jax.Array, activations: Activations) -> tuple[Tree, Tree]:
        return self.init(key, activations), None

    def loss(self, weights: Tree, state: Tree, activations: Activations, batch: Tree) -> Any:
        return self.batch_loss(weights, activations, batch), None

    def scores(self, weights: Tree, state: Tree, activations: Activations, batch: Tree) -> Any:
        return {"score": self.score(weights, activations, batch)}


@dataclass(frozen=True)
class _Batches(OwnData):
    """Its ``Data``. The batches are not ours to part, so they count as one row."""

    problem: feeds.Stream
    predict: OfBatch | None

    split = Shuffled(1)

    def __len__(self) -> int:
        return 1

    def model(self, network: Network, members: Sequence[Training]) -> JaxModel:
        activations, (weights, _) = members[0].activations, members[0].weights
        return JaxModel([one.text for one in activations], weights, [network], self.predict)

    def identify(self) -> Facts:
        return {"data": digest(jax.tree.leaves(self.problem.validation))}


class JaxEvaluator(Evaluator):
    """An ``Evaluator`` that trains your JAX model with each individual's activations.

    Your functions must be pure. They get the activations as a list of callables, which can be
    differentiated to any order. One compiled program serves all individuals, and ``learn``
    constants train. ``search`` gives a ``JaxModel``.

    Args:
        init: ``init(key, activations)`` returns the initial weights, as any tree of arrays.
        loss: ``loss(weights, activations, batch)`` returns the number that training minimises.
        layers: How many activations your functions take.
        steps: The length of a full training. Offspring race on a tenth and a third of it.
        data: A tree of arrays, which is every step's batch.
        batch_size: Take so many random rows of ``data`` at each step instead.
        batches: In place of ``data``, a function that returns a new iterable of batches. Or an
            iterable itself, whose first ``steps`` batches are then kept in memory.
        validation: The batch that networks are scored on. It is needed with data or batches.
        score: A function like ``loss``, which scores them. By default the loss.
        minimise: Whether a lower score is better.
        predict: ``predict(weights, activations, X)``, for the model's ``predict``.
        optimiser: One of Optax's, which runs as it is. By default Adam, whose rate evolves among
            the settings' ``learning_rates``, and falls to zero over each training.
        settings: The grammar, the algorithm and the finalists. If the loss differentiates the
            network, the default grammar is one without kinks.
        seed: Decides the initial weights, and the order of the rows.
        jobs: Threads; None for all cores.
        objectives: As for ``Evaluator``; the one detail is ``score``.
    """

    def __init__(
        self,
        init: Init,
        loss: OfBatch,
        *,
        layers: int = 1,
        steps: int = 1000,
        data: Tree = None,
        batch_size: int | None = None,
        batches: Callable[[], Iterable[Tree]] | Iterable[Tree] | None = None,
        validation: Tree = None,
        score: OfBatch | None = None,
        minimise: bool = True,
        predict: OfBatch | None = None,
        optimiser: optax.GradientTransformation | None = None,
        settings: Settings | None = None,
        seed: int = 0,
        jobs: int | None = None,
        objectives: Mapping[Measure, float] | None = None,
    ) -> None:
        settings = settings or Settings()
        training: dict[str, Any] = {"race_epochs": settings.race_epochs or _RACE_EPOCHS}
        if optimiser:
            if settings.learning_rates != Settings().learning_rates:
                raise InputError("give an optimiser or learning_rates, not both")
            training |= {"learning_rates": 1, "anneal": False}
        for name in ("layers", "widths", "weight_decays", "batch_sizes", "epochs", "patience"):
            if getattr(settings, name) != getattr(Settings, name):
                raise InputError(f"the setting {name} is for our own networks; see the arguments")
        settings = for_own_model(settings, layers, epochs=steps, **training)
        if validation is None and (data is not None or batches is not None):
            raise InputError("give validation; to select on the fit, give the training data there")
        feed = feeds.Stream(_source(data, batch_size, batches, steps), _arrays(validation))
        if settings.grammar == Settings.grammar and _differentiates(init, loss, layers, feed):
            settings = settings.changed(grammar=packaged_grammar("equations"))
        self._init, self._predict = init, predict
        learner = _Functions(init, loss, score or loss, optimiser or optax.adam(1.0))
        super().__init__(
            _Batches(feed, predict),
            settings,
            seed,
            jobs,
            trainer=JaxTrainer(learner, capacity_for(settings)),
            validation=partial(OnValidationData, name="score", sign=-1.0 if minimise else 1.0),
            objectives=objectives,
        )

    def winner(self) -> Fittest:
        """A finalist has had all the training there is, so the best of them is the model."""
        by_score = self.objectives.measures == ("score",)
        return BesideStandard(self) if by_score else super().winner()

    def fit(
        self, activations: Sequence[Activation], learning_rate: float | None = None
    ) -> JaxModel:
        """Your model with these activations, trained as a winner is.

        The learning rate is by default the middle one of the settings'. It multiplies the steps of
        an ``optimiser`` of your own.
        """
        return fit_with(activations, self, learning_rate)

    def load(self, path: StrPath) -> JaxModel:
        """Open what a ``JaxModel`` saved. ``init`` tells how its weights are nested."""
        archive = read_archive(path, _KIND)
        texts = archive.document["activations"]

        def saved(place: tuple[Any, ...], like: Any) -> np.ndarray:
            array = archive.arrays.get(_name(place))
            if array is None or array.shape != like.shape:
                raise InputError(f"{path} has no {_name(place)} of shape {like.shape}")
            return array

        like = jax.eval_shape(lambda: self._init(jax.random.key(0), [*map(to_jax, texts)]))
        return JaxModel(texts, jax.tree.map_with_path(saved, like), (), self._predict)


def _differentiates(init: Init, loss: OfBatch, layers: int, feed: feeds.Stream) -> bool:
    """Whether the loss takes derivatives through the activations. Nothing is computed."""
    found = []

    def with_slope(primals: tuple[Any], tangents: tuple[Any]) -> tuple[Any, Any]:
        found.append(True)
        return primals[0], tangents[0]

    probe = jax.custom_jvp(lambda x: x)
    probe.defjvp(with_slope)
    probes = [probe] * layers
    jax.eval_shape(
        lambda batch: loss(init(jax.random.key(0), probes), probes, batch), next(feed.source(0))
    )
    return bool(found)


def _source(data: Tree, batch_size: int | None, batches: Any, steps: int) -> feeds.Source:
    if batches is not None:
        if data is not None or batch_size is not None:
            raise InputError("give batches, or data and a batch_size; not both")
        if callable(batches):
            return partial(feeds.streamed, batches)
        if not (first := [*map(_arrays, islice(batches, steps))]):
            raise InputError("batches gave no batch")
        return partial(feeds.kept, first)
    data = _arrays(data)
    if batch_size is None:
        return partial(feeds.whole, data)
    check_range("batch_size", batch_size, 1)
    lengths = {len(array) if array.ndim else 0 for array in jax.tree.leaves(data)}
    if len(lengths) != 1 or not min(lengths):
        raise InputError(f"batch_size needs data whose arrays have one length, not {[*lengths]}")
    return partial(feeds.shuffled, data, np.arange(min(lengths)), batch_size)


def _arrays(tree: Tree) -> Tree:
    return jax.tree.map(np.asarray, tree)
