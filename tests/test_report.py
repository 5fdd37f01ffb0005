import numpy as np
import pytest
from sklearn import metrics

from deap_geaf import report
from deap_geaf.data.targets import Target
from tests.data.models import trained

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("classes", [2, 4])
def test_auc_and_log_loss_are_scikit_learn_s(classes):
    y, said = RNG.integers(classes, size=200), RNG.dirichlet(np.ones(classes), 200)
    scores = report.HeldOut(Target.fit(y, "classification"), y).scores(said)
    auc = metrics.roc_auc_score(y, said[:, 1] if classes == 2 else said, multi_class="ovr")
    assert (scores["auc"], scores["log_loss"]) == pytest.approx((auc, metrics.log_loss(y, said)))


def test_the_verdict_tells_a_real_gain_from_luck():
    y = RNG.normal(size=400)
    held = report.HeldOut(Target.fit(y, "regression"), y)
    errors = RNG.normal(size=(400, 1))
    ours, twin, worse, better = (
        y[:, None] + e for e in (errors, errors[::-1], 2 * errors, errors / 2)
    )
    gaps = {
        n: report.difference(held, ours, said)
        for n, said in zip("ABC", (worse, twin, better), strict=True)
    }
    assert gaps["A"].loss == pytest.approx(-np.sqrt(np.mean(errors**2)))
    assert report.verdict(gaps) == (
        "The evolved model is better than A. Evolution found nothing clearly better than B or C. "
        "The evolved model is worse than C."
    )
    assert report.difference(held, ours, worse, groups=np.arange(400) % 3).finding == "unclear"


def test_the_column_that_decides_is_the_most_important():
    X = RNG.normal(size=(300, 3))
    model = trained(X, 2 * X[:, 1])
    rises = report.column_importance(model, X, report.HeldOut(model.target, 2 * X[:, 1]))
    first, second, _ = rises
    assert (first, rises[first] > 20 * rises[second]) == ("column_2", True)
