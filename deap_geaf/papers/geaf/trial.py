"""One run of the paper's protocol on one table, beside its baselines."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from deap_geaf import activations
from deap_geaf.activations import Dataset, Evaluator, Settings
from deap_geaf.algorithms import records_of
from deap_geaf.data import hold_out
from deap_geaf.expressions import parse
from deap_geaf.studies.study import Outcome

_LOGGED = ("fitness_best", "fitness_mean", "invalid", "diversity")


@dataclass(frozen=True)
class Reproduce:
    """Two searches: on all rows, as the paper did, and with a quarter of them set aside first."""

    X: pd.DataFrame
    y: np.ndarray
    settings: Settings
    #: The paper's own winner, output function last.
    published: tuple[str, ...]

    def __call__(self, seed: int) -> Outcome:
        evaluator, result = self._search(self.X, self.y, seed)
        rows = evaluator.protocol.test_rows
        selected = self._compare(evaluator, result.model, self.X.iloc[rows], self.y[rows])
        network = result.model.network.with_expressions([parse(text) for text in self.published])
        published = activations.fit_model(network, evaluator)

        X, X_test, y, y_test = hold_out(self.X, self.y, seed)
        honest_evaluator, honest = self._search(X, y, seed)
        return {
            "activations": result.model.activations,
            "selected": selected,
            "untouched": self._compare(honest_evaluator, honest.model, X_test, y_test),
            "published": published and published.assess(self.X.iloc[rows], self.y[rows])["f1"],
            "history": [{k: r[k] for k in _LOGGED if k in r} for r in records_of(result.logbook)],
        }

    def _search(
        self, X: ArrayLike, y: np.ndarray, seed: int
    ) -> tuple[Evaluator, activations.Result[Any]]:
        evaluator = Evaluator(Dataset(X, y, self.settings), self.settings, seed, jobs=1)
        return evaluator, activations.search(evaluator)

    @staticmethod
    def _compare(
        evaluator: Evaluator, model: activations.Model, X: ArrayLike, y: ArrayLike
    ) -> dict[str, Any]:
        """Every model learns from the very rows that the networks trained on."""
        data, relu = cast(Dataset, evaluator.data), activations.fit_baseline(model, evaluator)
        outputs = {"GEAF": model.outputs(X)} | ({"ReLU": relu.outputs(X)} if relu else {})
        rows = evaluator.protocol.replicates.train_rows[0]
        peers = {
            "naive Bayes": GaussianNB(),
            "decision tree": DecisionTreeClassifier(
                criterion="entropy", random_state=evaluator.seed
            ),
            "SVM": SVC(),
            "k-NN": KNeighborsClassifier(),
        }
        for name, peer in peers.items():
            peer.fit(data.problem.inputs[rows], data.truth[rows].argmax(axis=1))
            outputs[name] = np.eye(2)[peer.predict(data.preprocessor.transform(X))]
        scores = {name: data.target.assess(said, y) for name, said in outputs.items()}
        # On labels of 0 and 1, the MAE is the error rate, and the RMSE its root.
        return {
            name: {
                "mae": 1 - own["accuracy"],
                "rmse": (1 - own["accuracy"]) ** 0.5,
                "f1": own["f1"],
            }
            for name, own in scores.items()
        }
