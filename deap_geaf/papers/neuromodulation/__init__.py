"""The neuromodulation paper's experiments, with the figures that it reports."""

from deap_geaf.papers.neuromodulation.experiments import EXPERIMENTS
from deap_geaf.papers.neuromodulation.report import figures, report, studies

__all__ = ["EXPERIMENTS", "figures", "report", "studies"]
