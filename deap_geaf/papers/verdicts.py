"""How a report says whether our figure is the paper's."""


def verdict(agrees: bool) -> str:
    return "yes" if agrees else "**no**"
