"""Every generation in MLflow, at no risk to the run.

``MLflowLogger`` appends events to a journal on disk. A separate process, ``uploader``, sends them
to MLflow. So the run never imports MLflow, waits for a server, or shares ``random`` with it.
"""

from deap_geaf.tracking.logger import MLflowLogger, upload

__all__ = ["MLflowLogger", "upload"]
