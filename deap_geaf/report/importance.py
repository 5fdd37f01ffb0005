"""How much a model needs each column."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.activations import Model
from deap_geaf.data.targets import as_target
from deap_geaf.report.scores import HeldOut

# A large model or a wide table is asked about fewer rows, to keep near this many multiplications.
_WORK = 2e10
_FEWEST_ROWS, _MOST_ROWS = 16, 2000
_CELLS_AT_ONCE = 2_000_000


def column_importance(model: Model, X: ArrayLike, held: HeldOut) -> dict[str, float]:
    """By how much the loss rises when a column's cells are shuffled, the largest rise first.

    Columns that stand in for each other share their importance, so each may seem to have little.
    """
    columns, rng = model.preprocessor.read(X), np.random.default_rng(0)
    count = columns.shape[1]
    size = int(np.clip(_WORK / (count * model.parameters), _FEWEST_ROWS, _MOST_ROWS))
    rows = np.resize(rng.permutation(len(columns)), size)  # a few rows are asked several times
    asked, others = columns[rows], columns[rng.integers(len(columns), size=size)]
    held = replace(held, y=as_target(held.y)[rows])

    def losses(shuffled: np.ndarray) -> list[float]:
        copies = np.where(shuffled[:, None, None] == np.arange(count), others, asked)
        outputs = np.split(model.outputs_of_read(copies.reshape(-1, count)), len(shuffled))
        return [float(held.loss(held.row_losses(own).mean())) for own in outputs]

    # The first copy has no column shuffled.
    places, step = np.arange(-1, count), max(_CELLS_AT_ONCE // asked.size, 1)
    usual, *risen = (loss for i in range(0, count + 1, step) for loss in losses(places[i:][:step]))
    rises = zip(model.preprocessor.column_names, risen, strict=True)
    return {name: loss - usual for name, loss in sorted(rises, key=lambda pair: -pair[1])}
