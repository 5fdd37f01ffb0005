from deap_geaf.expressions import PRIMITIVES

#: Every primitive, with a constant and with a function of x in each place.
EVERY_PRIMITIVE = [
    *(f"{name}(x)" for name, primitive in PRIMITIVES.items() if primitive.arity == 1),
    *(
        f"{name}({arguments})"
        for name, primitive in PRIMITIVES.items()
        if primitive.arity == 2
        for arguments in ("x, 0.1", "x, 2", "x, 3", "x, 5", "x, -1", "2, x", "abs(x), cos(x)")
    ),
    *("clip(x, -1, 2)", "clip(0.5, x, 2)", "clip(sin(x), -abs(x), cos(x))"),
    *("x", "0", "sqrt(relu(x))", "pow(relu(x), 0.1)", "selu", "leaky_relu", "dampened_sin"),
]
