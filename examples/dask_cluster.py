"""An activation search whose networks train on Dask workers, with a checkpoint.

Give a scheduler's address as the argument, or none to start two workers on this machine.
"""

import sys

from distributed import Client

from deap_geaf import activations
from deap_geaf.algorithms import Checkpoint, DaskMap
from deap_geaf.data import hold_out, load_table
from deap_geaf.tracking import MLflowLogger

if __name__ == "__main__":  # workers on this machine import this file
    table = load_table("wbcd")
    X, X_test, y, y_test = hold_out(table.X, table.y, seed=0)
    settings = activations.Settings(generations=5)
    evaluator = activations.Evaluator(activations.Dataset(X, y), settings, seed=0)
    toolbox = activations.make_toolbox(evaluator)

    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    client = Client(sys.argv[1]) if sys.argv[1:] else Client(**local)
    with client, MLflowLogger(directory="runs/dask/history") as logger:
        toolbox.register("map", DaskMap(client))
        checkpoint = Checkpoint("runs/dask/checkpoint.npz", identity={"data": table.fingerprint})
        result = activations.search(evaluator, toolbox, callbacks=[logger], checkpoint=checkpoint)

    print(result.model.activations, result.model.assess(X_test, y_test))
