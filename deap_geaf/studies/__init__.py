"""Conditions × seeds: run in parallel, resumable, logged, and summarised with intervals."""

from deap_geaf.studies import statistics
from deap_geaf.studies.study import Outcome, Results, Study, Trial

__all__ = ["Outcome", "Results", "Study", "Trial", "statistics"]
