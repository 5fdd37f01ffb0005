"""Test rows, and a model's scores on them."""

from typing import Any

import numpy as np

from deap_geaf.activations.model import Model
from deap_geaf.activations.preprocessing import as_frame
from deap_geaf.activations.splits import dealt, split_off
from deap_geaf.activations.targets import Task, as_vector, guess_task
from deap_geaf.errors import check_range


def hold_out(
    X: Any, y: Any, seed: int = 0, share: float = 0.25, task: Task | None = None
) -> tuple[Any, Any, np.ndarray, np.ndarray]:
    """``X_train, X_test, y_train, y_test``, with the classes in proportion.

    Unlike scikit-learn's stratified split, it accepts a class of one row, and trains on it.
    """
    frame, y = as_frame(X), as_vector(y)
    check_range("the number of rows", len(y), 8)
    classify = (task or guess_task(y)) == "classification"
    labels = np.unique(y, return_inverse=True)[1] if classify else None
    order = dealt(len(y), labels, np.random.default_rng([seed, *b"test"]))
    train, test = map(np.sort, split_off(order, share))
    return frame.iloc[train], frame.iloc[test], y[train], y[test]


def assess(model: Model, X: Any, y: Any) -> dict[str, float]:
    """``accuracy`` and ``f1`` (of the positive class, else the macro mean), or ``rmse`` and ``r2``.

    A row without a prediction counts as a wrong label, or as a guess of the mean.
    """
    from sklearn import metrics

    outputs, target = model.outputs(X), model.target
    defined = np.isfinite(outputs).all(axis=1)
    if not target.classes:
        values = np.where(defined, outputs[:, 0], target.mean)
        rmse = metrics.root_mean_squared_error(y, values)
        return {"rmse": float(rmse), "r2": float(metrics.r2_score(y, values))}
    truth = target.indices(y)
    said = np.where(defined, outputs.argmax(axis=1), (truth + 1) % len(target.classes))
    labels = None if target.positive is None else [target.positive]
    f1 = metrics.f1_score(truth, said, labels=labels, average="macro", zero_division=0)
    return {"accuracy": float(np.mean(said == truth)), "f1": float(f1)}
