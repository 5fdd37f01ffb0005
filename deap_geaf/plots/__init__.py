"""Pictures of runs and their winners, as matplotlib figures that need no display."""

from deap_geaf.plots.charts import plot_chart
from deap_geaf.plots.curves import plot_activations, plot_fitness, plot_front, plot_means

__all__ = ["plot_activations", "plot_chart", "plot_fitness", "plot_front", "plot_means"]
