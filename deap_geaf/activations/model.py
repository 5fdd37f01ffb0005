"""A trained model: preprocessing, one or more networks, and the labels."""

from dataclasses import asdict, dataclass, fields
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from deap_geaf.activations.native.trainer import forward
from deap_geaf.activations.network import Loss, Network
from deap_geaf.activations.outputs import decode_outputs
from deap_geaf.algorithms.batching import map_in_threads, thread_count
from deap_geaf.data import Schema
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.data.targets import Target, defined
from deap_geaf.errors import InputError
from deap_geaf.expressions import Expression, parse
from deap_geaf.storage import Archive, StrPath, check_shape, write_archive

KIND = "activations model"

_CHUNK_ROWS = 8192


class Member(NamedTuple):
    """One trained network. Its expressions hold the constants that it learned."""

    expressions: list[Expression]
    #: For each layer, (fan_in + 1, units); the last row holds the biases.
    weights: list[np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The mean prediction of replicates of one network, from raw columns."""

    network: Network
    members: list[Member]
    preprocessor: Preprocessor
    target: Target
    #: The layout of the file that it was trained on, if any.
    schema: Schema | None = None

    def __repr__(self) -> str:
        return f"<Model of {len(self.members)} × {self.activations}, {self.parameters} parameters>"

    @property
    def activations(self) -> list[str]:
        """Each layer's function. Learned constants are the first member's."""
        return [expression.text for expression in self.members[0].expressions]

    @property
    def parameters(self) -> int:
        """Weights, biases and learned constants, of all members together."""
        first, last = self.members[0].weights[0], self.members[0].weights[-1]
        return len(self.members) * self.network.parameters(len(first) - 1, last.shape[1])

    @property
    def loss(self) -> str:
        """The name of the loss, which says what the last layer's outputs mean."""
        return self.network.loss(Loss.for_classes(len(self.target.classes))).name

    def predict(self, X: Any) -> np.ndarray:
        """The original labels, or values, one for each row."""
        return self.target.decode(defined(self.outputs(X)))

    def assess(self, X: Any, y: Any) -> dict[str, float]:
        """Scores on labelled rows: see ``Target.assess``."""
        return self.target.assess(self.outputs(X), y)

    def predict_proba(self, X: Any) -> np.ndarray:
        """A probability for each of ``target.classes``."""
        if not self.target.classes:
            raise InputError("a regression model has no probabilities; use predict")
        return defined(self.outputs(X))

    def outputs(self, X: Any) -> np.ndarray:
        """Probabilities, or values in one column; NaN where an activation leaves its domain."""
        frame = self.preprocessor.select(X)
        networks = [self.network.with_expressions(m.expressions) for m in self.members]

        def run(start: int) -> np.ndarray:
            inputs = self.preprocessor.transform(frame.iloc[start : start + _CHUNK_ROWS])
            pairs = zip(networks, self.members, strict=True)
            raw = np.array([forward(net, member.weights, inputs) for net, member in pairs], float)
            with np.errstate(invalid="ignore"):
                return decode_outputs(np, raw, self.loss).mean(axis=0)

        starts = range(0, len(frame), _CHUNK_ROWS)
        chunks = map_in_threads(run, starts, thread_count(None) if len(starts) > 1 else 1)
        outputs = np.concatenate(chunks or [np.empty((0, len(self.target.classes) or 1))])
        return outputs * self.target.scale + self.target.mean

    def save(self, path: StrPath) -> None:
        """Write JSON and arrays into one file, which ``deap_geaf.load`` opens."""
        network = {field.name: getattr(self.network, field.name) for field in fields(Network)}
        del network["activations"], network["output"]
        document = {
            "network": network,
            "expressions": [expression.text for expression in self.network.expressions],
            "members": [[e.text for e in member.expressions] for member in self.members],
            "preprocessor": self.preprocessor.to_json(),
            "target": asdict(self.target),
            "schema": self.schema and asdict(self.schema),
        }
        layers = zip(*(member.weights for member in self.members), strict=True)
        arrays = {f"layer{i}": np.stack(weights) for i, weights in enumerate(layers)}
        write_archive(path, Archive(KIND, document, arrays))

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        document = archive.document
        widths = tuple(document["network"]["widths"])
        expressions = [parse(text) for text in document["expressions"]]
        settings = document["network"] | {"widths": widths}
        network = Network(tuple(expressions[: len(widths)]), **settings)
        layers = [archive.arrays[f"layer{i}"] for i in range(len(widths) + 1)]
        preprocessor = Preprocessor.from_json(document["preprocessor"])
        target = Target(**document["target"])
        sizes = preprocessor.n_inputs, *widths, len(target.classes) if target.classes[2:] else 1
        for i, (fan_in, units) in enumerate(pairwise(sizes)):
            check_shape(f"layer {i}", layers[i], len(document["members"]), fan_in + 1, units)
        check_shape("the members' functions", document["members"], len(layers[0]), len(expressions))
        return cls(
            network.with_expressions(expressions),
            [
                Member([parse(text) for text in texts], [layer[m] for layer in layers])
                for m, texts in enumerate(document["members"])
            ],
            preprocessor,
            target,
            document["schema"] and Schema(**document["schema"]),
        )
