"""A study of one's own: does a second layer help under tanh? Run it again, and it resumes."""

from deap_geaf.behaviors import PRESETS, boolean_tasks
from deap_geaf.studies import Study, statistics
from deap_geaf.studies.trials import Evolve
from deap_geaf.tracking import MLflowLogger

tasks = boolean_tasks("xor,and,or", activation="tanh")
direct = PRESETS["paper"].changed(encoding="direct", population=100, generations=30)
conditions = {
    "one layer": Evolve(tasks, direct),
    "two layers": Evolve(tasks, direct.changed(hidden=(10, 10))),
}

if __name__ == "__main__":  # the workers import this file
    with MLflowLogger() as logger:
        results = Study("layers", conditions, seeds=range(12)).run("runs/layers", logger=logger)
    solved = {name: [outcome["solved"] for outcome in own] for name, own in results.items()}
    for name, flags in solved.items():
        print(f"{name}: {statistics.rate(flags):.0%} solved")
    print(f"McNemar's p = {statistics.mcnemar(*solved.values()):.2g}")
