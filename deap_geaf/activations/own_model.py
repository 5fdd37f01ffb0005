"""What the searches over a user's own model share."""

from collections.abc import Sequence
from statistics import median_high
from typing import Any, Self

from deap_geaf.activations.delivery import fit_model
from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.problem import Shape
from deap_geaf.activations.settings import Settings
from deap_geaf.activations.space import Network
from deap_geaf.errors import InputError
from deap_geaf.expressions.backends import Activation, as_expression

_FOR_OUR_NETWORKS = (
    "max_parameters", "against", "evolve_output", "input_grammar", "optimiser", "first_scales",
    "later_scales",
)  # fmt: skip


class OwnData:
    """Part of the ``Data`` of a model whose shape is its own affair."""

    shape = Shape(1, 1)

    def under(self, settings: Settings | None) -> tuple[Self, Settings]:
        return self, settings or Settings()

    def sizes(self, network: Network) -> dict[str, int]:
        return {}

    def portray(self, network: Network) -> dict[str, object]:
        return {"activations": network.spelled}

    def datasets(self) -> list[tuple[str, Any, Any]]:
        return []


def for_own_model(settings: Settings, layers: int, **training: Any) -> Settings:
    """Settings under which the activations evolve, and of the rest only what ``training`` lets."""
    if given := [name for name in _FOR_OUR_NETWORKS if getattr(settings, name)]:
        raise InputError(f"{' and '.join(given)}: that is for our own networks")
    fixed = dict.fromkeys(("widths", "weight_decays", "batch_sizes", "ensemble"), 1)
    return settings.changed(**fixed, layers=layers, max_work=None, **training)


def fit_with(
    activations: Sequence[Activation], evaluator: Evaluator, rate: float | None = None
) -> Any:
    """The model with these activations, trained as a winner is."""
    settings = evaluator.settings
    if len(activations) != settings.layers[0]:
        raise InputError(f"give {settings.layers[0]} activation(s), not {len(activations)}")
    network = Network(
        tuple(map(as_expression, activations)),
        (1,) * len(activations),
        epochs=settings.epochs[0],
        learning_rate=median_high(settings.learning_rates) if rate is None else rate,
        anneal=settings.anneal,
    )
    if not (model := fit_model(network, evaluator)):
        raise InputError("the training met a number that is not finite")
    return model
