"""Tables from files as people have them, and named data sets."""

from deap_geaf.data.named import NAMED, load_table
from deap_geaf.data.splits import hold_out
from deap_geaf.data.tables import Schema, Table, read_inputs, read_table

__all__ = ["NAMED", "Schema", "Table", "hold_out", "load_table", "read_inputs", "read_table"]
