"""From a file's bytes to named columns of cells. What the cells mean is left to ``columns``."""
