"""Tables from files as people have them, named data sets, and honest ways to hold out rows."""

from deap_geaf.data.holdout import choose_split, hold_out
from deap_geaf.data.inputs import read_inputs, read_like
from deap_geaf.data.named import NAMED, load_table
from deap_geaf.data.schema import Hints, Schema
from deap_geaf.data.signals import read_signal
from deap_geaf.data.splits import Split
from deap_geaf.data.tables import Table, read_table

__all__ = [
    "NAMED",
    "Hints",
    "Schema",
    "Split",
    "Table",
    "choose_split",
    "hold_out",
    "load_table",
    "read_inputs",
    "read_like",
    "read_signal",
    "read_table",
]
