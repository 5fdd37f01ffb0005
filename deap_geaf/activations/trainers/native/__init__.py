"""The native trainer: one compiled kernel for every dense network and every expression.

``trainer`` is the Python face, ``layout`` places a network in memory, and ``kernel`` holds the
Numba loops over epochs and batches. Their inner steps (``products``, ``interpreter``,
``losses``) are written on explicit SIMD vectors (``simd``), because LLVM vectorises loops of
eight elements poorly when it learns their length only at run time.
"""
