"""Which networks to average, by their predictions for rows that they did not train on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import isfinite, log10

import numpy as np

from deap_geaf.activations.delivery.judging import Blend, Candidate, Judge, Judged
from deap_geaf.activations.validation.cross_validation import CrossValidation
from deap_geaf.activations.validation.metrics import NegativeLoss, standard_error

# What a classifier's logits may be multiplied by. Among equals the first is taken.
_CONFIDENCES = sorted(2 ** np.linspace(-1.5, 1, 11), key=lambda factor: abs(np.log(factor)))
# For each tenfold saving in size, a blend may have this share more of the error.
_PRICE_OF_SIZE = 0.01
_PARAMETERS_FOR_A_ROW = 200
# A loss below this is as near to none as Adam gets.
_NO_LOSS = 1e-8


class Blender:
    """Builds and judges blends on one validation's folds.

    Blends grow by the loss, which is smooth. The user's metric, if any, then chooses among them.
    """

    def __init__(self, validation: CrossValidation) -> None:
        self._data, loss = validation.data, NegativeLoss(validation.data, validation.held)
        self._by_loss = Judge(validation, loss, loss.gist)
        is_own = validation.scoring is not None
        self.judge = Judge(validation, validation.metric) if is_own else self._by_loss
        self._size = cache(lambda network: network.parameters(*self._data.shape))

    def choose(
        self, candidates: Sequence[Candidate], fits: Callable[[Blend], bool]
    ) -> Judged | None:
        """The smallest blend within noise of the best, among those that ``fits`` allows."""
        candidates = [self._calibrated((one,) * self._by_loss.seeds)[0] for one in candidates]
        blends: list[Blend] = [(one,) for one in candidates if fits((one,))]
        for limit in sorted({self.size((one,)) for one in candidates}):
            blends += self._grown([one for one in candidates if self.size((one,)) <= limit], fits)
        distinct = {frozenset(Counter(blend).items()): blend for blend in blends}
        if not (judged := [*self._judged(distinct.values())]):
            return None
        best = self._best(judged)
        near = (one for one in judged if self._within_noise(one, best))
        smallest = min(near, key=lambda one: (self.size(one.blend), -one.score))
        # An average is less confident than its parts.
        calibrated = self._judged([self._calibrated(smallest.blend)])
        return max([*calibrated, smallest], key=lambda one: one.score)

    def size(self, blend: Blend) -> int:
        return sum(self._size(one.network) for one in blend)

    def _grown(self, candidates: list[Candidate], fits: Callable[[Blend], bool]) -> Iterator[Blend]:
        """Add whichever candidate leaves the least loss, again and again."""
        blend: Blend = ()
        while larger := [grown for one in candidates if fits(grown := (*blend, one))]:
            yield (blend := self._least_loss(larger))

    def _calibrated(self, blend: Blend) -> Blend:
        """With all its confidences multiplied by the factor that leaves the least loss."""
        if self._data.labels is None or blend[0].network.output:
            return blend

        def times(factor: float) -> Blend:
            changed = {one: replace(one, confidence=one.confidence * factor) for one in blend}
            return tuple(changed[one] for one in blend)

        return self._least_loss(map(times, _CONFIDENCES))

    def _least_loss(self, blends: Iterable[Blend]) -> Blend:
        return max(blends, key=lambda blend: self._by_loss(blend).score)

    def _judged(self, blends: Iterable[Blend]) -> Iterator[Judged]:
        for blend in blends:
            with suppress(ValueError):  # the user's metric may refuse some predictions
                if isfinite((judged := self.judge(blend)).score):
                    yield judged

    def _best(self, judged: list[Judged]) -> Judged:
        """A blend that dwarfs its table counts only where it leads by more than noise."""
        best = max(judged, key=lambda one: one.score)
        room = _PARAMETERS_FOR_A_ROW * len(self._data)
        modest = (one for one in judged if self.size(one.blend) <= room)
        other = max(modest, key=lambda one: one.score, default=best)
        is_noise = best.score - other.score <= standard_error(best.shares - other.shares)
        return other if is_noise else best

    def _within_noise(self, one: Judged, best: Judged) -> bool:
        if self.judge is self._by_loss and one.score > -_NO_LOSS:
            return True
        error = min(abs(best.score), abs(1 - best.score))  # a perfect score is 0 or 1
        price = _PRICE_OF_SIZE * error * abs(log10(self.size(best.blend) / self.size(one.blend)))
        return best.score - one.score <= min(standard_error(best.shares - one.shares), price)
