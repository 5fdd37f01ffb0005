"""Networks that act step by step: their equations, the environments they act in, and exports.

Importing this loads neither JAX nor Gymnasium, so a worker that steps one environment starts soon.
"""
