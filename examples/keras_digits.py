"""Evolve the two activations of a small Keras CNN. Needs the `tensorflow` extra."""

import random

from deap import tools
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from deap_geaf import activations
from deap_geaf.tracking import MLflowLogger


def build(functions):
    import keras  # here, so that the search itself stays small

    model = keras.Sequential(
        [
            keras.Input((8, 8, 1)),
            keras.layers.Conv2D(8, 3, activation=functions[0]),
            keras.layers.Flatten(),
            keras.layers.Dense(16, activation=functions[1]),
            keras.layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["acc"])
    return model


digits = load_digits()
images = digits.images[..., None] / 16
X, X_test, y, y_test = train_test_split(images, digits.target, random_state=0)

random.seed(0)
settings, best = activations.Settings(population=6, generations=1), tools.HallOfFame(1)
evaluator = activations.KerasEvaluator(build, X, y, layers=2, settings=settings, epochs=4)
with evaluator, MLflowLogger(params={"seed": 0}) as logger:
    toolbox = activations.make_toolbox(evaluator)
    toolbox.evolve(toolbox.population(), halloffame=best, callbacks=[logger])

for functions in ([f.text for f in evaluator.activations(best[0])], ["relu", "relu"]):
    _, accuracy = evaluator.fit(functions).evaluate(X_test, y_test, verbose=0)
    print(f"{functions}: test accuracy {accuracy:.3f}")
