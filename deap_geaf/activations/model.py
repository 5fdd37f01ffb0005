"""A trained model: preprocessing, one or more networks, and the labels."""

from dataclasses import asdict, dataclass, fields
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.activations.outputs import decode_outputs
from deap_geaf.activations.problem import Loss
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native.trainer import Member, forward
from deap_geaf.algorithms.batching import map_in_threads, thread_count
from deap_geaf.data import Schema
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.data.targets import Target
from deap_geaf.expressions import parse
from deap_geaf.searching import Head, TableModel
from deap_geaf.storage import Archive, StrPath, check_shape, write_archive

KIND = "activations model"

_CHUNK_ROWS = 8192


@dataclass(frozen=True, eq=False, repr=False)
class Model(TableModel):
    """The mean prediction of replicates of one network, from raw columns."""

    network: Network
    members: list[Member]
    preprocessor: Preprocessor
    target: Target
    #: The layout of the file that it was trained on, if any.
    schema: Schema | None = None
    #: Threads for predicting; None for all cores.
    jobs: int | None = None

    def __repr__(self) -> str:
        return f"<Model of {len(self.members)} × {self.activations}, {self.parameters} parameters>"

    @property
    def activations(self) -> list[str]:
        """Each layer's function. Learned constants are the first member's."""
        return [expression.text for expression in self.members[0].expressions]

    @property
    def parameters(self) -> int:
        """Weights, biases and learned constants, of all members together."""
        outputs = self.members[0].weights[-1].shape[1]
        return len(self.members) * self.network.parameters(self.n_inputs, outputs)

    @property
    def n_inputs(self) -> int:
        return self.preprocessor.n_inputs

    @property
    def heads(self) -> list[Head]:
        name = self.schema.targets[0] if self.schema else "prediction"
        return [Head(None, [name], self.preprocessor, self.target)]

    @property
    def loss(self) -> str:
        """The name of the loss, which says what the last layer's outputs mean."""
        return self.network.loss(Loss.for_classes(len(self.target.classes))).name

    def outputs(self, X: ArrayLike, task: str | None = None) -> np.ndarray:
        """Probabilities, or values in one column; NaN where an activation leaves its domain."""
        target = self.head(task).target
        frame = self.preprocessor.select(X)
        networks = [self.network.with_expressions(m.expressions) for m in self.members]

        def run(start: int) -> np.ndarray:
            inputs = self.preprocessor.transform(frame.iloc[start : start + _CHUNK_ROWS])
            pairs = zip(networks, self.members, strict=True)
            raw = np.array([forward(net, member.weights, inputs) for net, member in pairs], float)
            with np.errstate(invalid="ignore"):
                return decode_outputs(np, raw, self.loss).mean(axis=0)

        starts = range(0, len(frame), _CHUNK_ROWS)
        chunks = map_in_threads(run, starts, thread_count(self.jobs) if len(starts) > 1 else 1)
        outputs = np.concatenate(chunks or [np.empty((0, len(target.classes) or 1))])
        return target.restore(outputs)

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
        sizes = (
            preprocessor.n_inputs,
            *widths,
            len(target.classes) if len(target.classes) > 2 else 1,
        )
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
