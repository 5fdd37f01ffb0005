"""Store a picture in a small network from a pixel's place to its colour."""

import numpy as np
from sklearn.datasets import load_sample_image

from deap_geaf import activations
from deap_geaf.data.signals import Picture
from deap_geaf.plots.signals import plot_signal
from deap_geaf.tracking import MLflowLogger

pixels = load_sample_image("flower.jpg")[20:420, 120:520] / 255
picture = Picture(pixels.reshape(40, 10, 40, 10, 3).mean(axis=(1, 3)))
X, y = picture.coordinates, picture.channels.to_numpy()

settings = activations.PRESETS["signal"].changed(max_parameters=900, epochs=600, generations=3)
evaluator = activations.Evaluator(activations.Dataset(X, y, settings))
with MLflowLogger(params={"seed": 0}) as logger:
    result = activations.search(evaluator, callbacks=[logger])
    logger.log_figure(plot_signal(picture, result.model.predict(X)), "fit.png")

print(result.model.input_neurons, result.model.activations)
for name, model in {"evolved": result.model, **result.baselines}.items():
    print(f"{name}: {-10 * np.log10(np.mean((model.predict(X) - y) ** 2)):.1f} dB")
