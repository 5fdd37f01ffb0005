"""The GEAF paper's experiments, with the figures that it reports."""

from deap_geaf.papers.geaf.report import figures, report, studies

__all__ = ["figures", "report", "studies"]
