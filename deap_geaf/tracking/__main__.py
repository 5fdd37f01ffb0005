"""Starts the uploader."""

import os
import sys

from deap_geaf.importing import import_for_good

status = import_for_good("deap_geaf.tracking.uploader").serve()
sys.stdout.flush()
os._exit(status)  # the run is waiting, and all is sent; taking MLflow apart would only take time
