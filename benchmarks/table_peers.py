"""Real tables, their outer splits, and the peers that run on them, each on one thread."""

import time

import numpy as np
from sklearn import ensemble, linear_model, metrics
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import TimeSeriesSplit, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from deap_geaf.data import load_table
from deap_geaf.data.targets import guess_task

SPLITS = 3


def tables_in(folder):
    return sorted(path for path in folder.iterdir() if path.suffix in (".csv", ".data"))


class Outer:
    """One split of a table, 75/25: at random, or by time where the rows are hours."""

    def __init__(self, path, split):
        hourly = path.stem == "pollution"
        table = load_table(path, **{"target": "pm2.5"} if hourly else {})
        X, y = table.X.rename(columns=str), table.y > 0 if path.stem == "heart" else table.y
        self.regression = path.stem.startswith("wine") or guess_task(y) == "regression"
        if hourly:
            training, test = [*TimeSeriesSplit(SPLITS + 1).split(X)][split + 1]
        else:
            strata = None if self.regression else y
            training, test = train_test_split(range(len(y)), random_state=split, stratify=strata)
        y = y.to_numpy(float) if self.regression else np.unique(y, return_inverse=True)[1]
        self.X, self.X_test = (X.iloc[rows].reset_index(drop=True) for rows in (training, test))
        self.y, self.y_test, self.seed = y[training], y[test], split

    def measure(self, model):
        """The RMSE or the log-loss on the test rows, and the CPU seconds of ``fit``."""
        started = time.process_time()
        model.fit(self.X, self.y)
        seconds = time.process_time() - started
        if self.regression:
            loss = metrics.root_mean_squared_error(self.y_test, model.predict(self.X_test))
        else:
            said = model.predict_proba(self.X_test)
            loss = metrics.log_loss(self.y_test, said, labels=range(said.shape[1]))
        return {"loss": float(loss), "seconds": seconds}


def catboost(outer):
    from catboost import CatBoostClassifier, CatBoostRegressor

    text = [*outer.X.select_dtypes(exclude="number")]
    kind = CatBoostRegressor if outer.regression else CatBoostClassifier
    quiet = {"verbose": False, "allow_writing_files": False}
    model = kind(random_seed=outer.seed, cat_features=text, thread_count=1, **quiet)
    return make_pipeline(FunctionTransformer(lambda X: X.fillna(dict.fromkeys(text, ""))), model)


def realmlp(outer):
    """It takes no missing numbers. A classifier stops early by the loss that we report."""
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    options = {"random_state": outer.seed, "n_threads": 1, "device": "cpu", "verbosity": 0}
    if outer.regression:
        model = RealMLP_TD_Regressor(**options)
    else:
        model = RealMLP_TD_Classifier(val_metric_name="cross_entropy", use_ls=False, **options)
    columns = make_column_transformer(
        (SimpleImputer(add_indicator=True), make_column_selector(dtype_include="number")),
        remainder=FunctionTransformer(lambda X: X.fillna("").astype("category")),
    )
    return make_pipeline(columns.set_output(transform="pandas"), model)


def extra_trees(outer):
    kind = ensemble.ExtraTreesRegressor if outer.regression else ensemble.ExtraTreesClassifier
    return make_pipeline(_numbers(), kind(300, random_state=outer.seed))


def linear(outer):
    kind = linear_model.RidgeCV if outer.regression else linear_model.LogisticRegression
    return make_pipeline(_numbers(), kind())


def _numbers():
    scaled = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    return make_column_transformer(
        (scaled, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )


PEERS = {"CatBoost": catboost, "RealMLP": realmlp, "extra trees": extra_trees, "linear": linear}
