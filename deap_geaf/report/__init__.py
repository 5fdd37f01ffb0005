"""What a model of a table is worth: its scores beside other models', and its use of each column."""

from deap_geaf.report.comparison import Difference, difference, verdict
from deap_geaf.report.importance import column_importance
from deap_geaf.report.rivals import rival_outputs
from deap_geaf.report.scores import HeldOut

__all__ = ["Difference", "HeldOut", "column_importance", "difference", "rival_outputs", "verdict"]
