"""Evolve the two activations of a small Keras CNN. Needs the `tensorflow` extra."""

import os

os.environ["KERAS_BACKEND"] = "jax"  # one compiled program then trains every candidate

import keras
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from deap_geaf import activations
from deap_geaf.tracking import MLflowLogger


def build(functions):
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

settings = activations.Settings(generations=4)
evaluator = activations.KerasJaxEvaluator(build, X, y, layers=2, settings=settings, epochs=4)
with MLflowLogger(params={"seed": 0}) as logger:
    winner = activations.search(evaluator, callbacks=[logger]).model

winner.save("digits.keras")
models = {" | ".join(winner.activations): keras.saving.load_model("digits.keras")}
models["relu | relu"] = evaluator.fit(["relu", "relu"])
for name, model in models.items():
    print(f"{name}: test accuracy {model.evaluate(X_test, y_test, verbose=0)[1]:.3f}")
