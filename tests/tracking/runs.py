"""Small histories, and what MLflow holds of them."""

import json
from pathlib import Path

from deap_geaf.tracking import MLflowLogger

SIGNATURE = {"inputs": '[{"type": "double"}]', "outputs": '[{"type": "double"}]'}


def log_run(experiment=None, ngen=2, *, model=False, **options):
    """A run whose ``loss`` at each step is 10 less the step."""
    with MLflowLogger(experiment, "run", params={"ngen": ngen}, **options) as logger:
        for gen in range(ngen + 1):
            logger.log_generation(gen, loss=10 - gen)
        if model:
            Path("model.npz").write_text("weights")
            logger.log_model("model.npz", "deap_geaf.serving", SIGNATURE)
            logger.log_metrics({"test": ngen / 10})
    return logger


def steps(client, run_id, metric="loss"):
    return sorted(point.step for point in client.get_metric_history(run_id, metric))


def runs_in(client, experiment):
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


def experiment_of(client, run_id):
    return client.get_experiment(client.get_run(run_id).info.experiment_id).name


def models_of(client, run_id):
    """The newest first."""
    experiment_id = client.get_run(run_id).info.experiment_id
    return client.search_logged_models([experiment_id], f"source_run_id = '{run_id}'")


def write_journal(folder, experiment, *events, key="a" * 32, **start):
    """A finished run's history, with these events in it."""
    first = {"status": "RUNNING", "experiment": experiment, "name": "run", "parent": None}
    first |= {"root": key, "nested": False, "tags": {}, **start}
    generation = {"metrics": {"loss": 10.0}, "step": 0, "generation": True}
    lines = [first, *events, generation, {"status": "FINISHED"}]
    Path(folder, key).mkdir(parents=True, exist_ok=True)
    with Path(folder, "journal.jsonl").open("a") as file:
        for event in lines:
            print(json.dumps({"run": key, "time": 1, **event}), file=file)
    return Path(folder, key)
