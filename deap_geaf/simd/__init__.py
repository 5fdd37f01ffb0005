"""Machine code on SIMD vectors, written by plain Python.

``vectors`` and ``elementary`` are its instructions. ``mapping`` compiles a JAX function with them.
"""
