"""Validations: on which rows a network is scored, and by which metric."""

from deap_geaf.activations.validation.protocol import Assessment, Validation

__all__ = ["Assessment", "Validation"]
