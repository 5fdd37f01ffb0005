"""Four questions about scikit-learn's digits: one network, beside a linear model for each."""

import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deap_geaf import behaviors
from deap_geaf.data import hold_out, load_table
from deap_geaf.tracking import MLflowLogger


def questions(digit):
    digit = pd.Series(digit)
    return {"digit": digit, "odd": digit % 2, "loop": digit.isin([0, 6, 8, 9]), "root": digit**0.5}


table = load_table("digits")
X, X_test, digit, digit_test = hold_out(table.X, table.y, seed=0)
train, test = questions(digit), questions(digit_test)

# TABLES is the direct encoding, with 25 gradient steps after each mutation.
evaluator = behaviors.Evaluator(behaviors.table_tasks(X, train), behaviors.TABLES)
with MLflowLogger(params={"seed": 0, "data": table.fingerprint}) as logger:
    model = behaviors.search(evaluator, seed=0, callbacks=[logger]).model
    scores = {name: model.assess(X_test, y, name) for name, y in test.items()}
    logger.log_metrics({"test": scores})

linear_parameters = 0
for name, y in train.items():
    measure, linear = ("r2", Ridge()) if name == "root" else ("accuracy", LogisticRegression())
    theirs = make_pipeline(StandardScaler(), linear).fit(X, y).score(X_test, test[name])
    linear_parameters += linear.coef_.size + linear.intercept_.size
    print(f"{name:6} {measure:9} one network {scores[name][measure]:.3f}, linear {theirs:.3f}")
print(f"Parameters: one network {model.parameters:,}, four linear models {linear_parameters:,}")
