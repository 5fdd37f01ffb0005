"""Which optimiser a search trains with, and the settings that go with it."""

from typing import Any

import numpy as np

from deap_geaf.activations.dataset import Data, Dataset
from deap_geaf.activations.operators import individual_of
from deap_geaf.activations.portfolio import portfolio
from deap_geaf.activations.problem import Loss
from deap_geaf.activations.settings import Settings, packaged_grammar
from deap_geaf.activations.space import Genome, Network
from deap_geaf.activations.trainers.dense import train
from deap_geaf.activations.validation import Assessment
from deap_geaf.activations.validation.single import Holdout
from deap_geaf.errors import InputError

_DEFAULT = Settings()
_MOST_PARAMETERS = 700
#: What a search with Levenberg-Marquardt has in place of the defaults.
_SECOND_ORDER: dict[str, Any] = {
    "grammar": packaged_grammar("smooth"),
    "input_grammar": "",
    "widths": (4, 6, 8, 10, 12, 14, 16, 18, 24, 32, 48),
    "learning_rates": 1.0,
    "weight_decays": 0.0,
    "batch_sizes": 2048,
    "epochs": 600,
    "first_scales": (0.5, 1, 2, 3),
    "later_scales": (0.5, 1),
    "max_parameters": _MOST_PARAMETERS,
    "max_work": 3e10,
    "bend_inputs": False,
    "protocol": "holdout",
    "race_epochs": (1 / 10, 1 / 3),
    "portfolio": "simulators",
    "stagnation": 4,
    "search_work": 17,
    "finalists": 4,
    "ensemble": 1,
}
_ADAMS_ALONE = ("learning_rates", "weight_decays", "patience", "anneal")
# Whoever sets one of these has Adam, or its search, in mind.
_ADAMS = (*_ADAMS_ALONE, "batch_sizes", "epochs", "input_grammar", "scale_inputs", "protocol")

# The trial trains so many of each portfolio, with this work each.
_SECOND_ORDER_STARTS, _ADAM_STARTS, _TRIAL_WORK = 2, 8, 4e9
# Levenberg-Marquardt's squared error must be below this share of Adam's.
_LEAD = 0.75


def with_optimiser(data: Data, settings: Settings, seed: int) -> Settings:
    """The settings that hold: as given, or with those of Levenberg-Marquardt for the defaults."""
    can_apply = isinstance(data, Dataset) and data.problem.loss == Loss.SQUARED
    if settings.optimiser == "levenberg-marquardt":
        if not can_apply or settings.input_grammar:
            raise InputError("Levenberg-Marquardt is for the squared error, without input neurons")
        if own := [name for name in _ADAMS_ALONE if not _fits_second_order(settings, name)]:
            raise InputError(f"Levenberg-Marquardt has no {' or '.join(own)}")
        return _second_order(settings)
    if settings.optimiser or not can_apply or any(_is_set(settings, name) for name in _ADAMS):
        return settings
    assert isinstance(data, Dataset)
    bound = min(settings.max_parameters or _MOST_PARAMETERS, _MOST_PARAMETERS)
    other = _second_order(settings.changed(max_parameters=bound))
    return other if _pays(data, other, settings, seed) else settings


def _is_set(settings: Settings, name: str) -> bool:
    return getattr(settings, name) != getattr(_DEFAULT, name)


def _fits_second_order(settings: Settings, name: str) -> bool:
    return getattr(settings, name) in (getattr(_DEFAULT, name), (_SECOND_ORDER.get(name),))


def _second_order(settings: Settings) -> Settings:
    ours = {name: value for name, value in _SECOND_ORDER.items() if not _is_set(settings, name)}
    return settings.changed(**ours, optimiser="levenberg-marquardt")


def _pays(data: Dataset, second_order: Settings, adam: Settings, seed: int) -> bool:
    """Whether its better start beats each of Adam's clearly, on the same held-out rows."""
    try:
        ours = _Trial(data, second_order, seed)
    except InputError:  # too many columns for so small a network
        return False
    best = max(map(ours.assess, ours.starts[:_SECOND_ORDER_STARTS]), key=_score, default=None)
    if best is None or best.shares is None:
        return False
    theirs = _Trial(data, adam, seed)
    return all(_leads(best, other) for other in map(theirs.assess, theirs.starts[:_ADAM_STARTS]))


def _leads(one: Assessment, other: Assessment) -> bool:
    """By much, and on more rows than luck explains. A few large errors would hide a mean's lead."""
    if one.shares is None or other.shares is None:
        return one.shares is not None
    wins = np.sign(one.shares - other.shares)
    return bool(1 - one.score < _LEAD * (1 - other.score) and wins.sum() > np.sqrt(len(wins)))


def _score(assessment: Assessment) -> float:
    return -np.inf if assessment.shares is None else assessment.score


class _Trial:
    """Short trainings of a portfolio's networks."""

    def __init__(self, data: Dataset, settings: Settings, seed: int) -> None:
        self._holdout = Holdout(data.under(settings)[0], train, seed, purpose="optimiser")
        rows = self._holdout.replicates.train_rows.size
        work = min(settings.max_work or _TRIAL_WORK, _TRIAL_WORK)
        genome = Genome(settings.changed(max_work=work), data.shape, rows)
        networks = (genome.decode(individual_of(start, genome)) for start in portfolio(genome))
        self.starts = [*dict.fromkeys(filter(None, networks))]

    def assess(self, network: Network) -> Assessment:
        return self._holdout.assess(network)
