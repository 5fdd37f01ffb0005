"""The neuromodulation paper's experiments, with the figures that it reports."""

from deap_geaf.studies.neuromodulation.experiments import EXPERIMENTS
from deap_geaf.studies.neuromodulation.report import figures, report, studies

__all__ = ["EXPERIMENTS", "figures", "report", "studies"]
