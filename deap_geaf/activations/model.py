"""A trained model: preprocessing, one or more networks, and the labels."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.activations.member import Member, load_member
from deap_geaf.activations.outputs import decode_outputs
from deap_geaf.activations.problem import Loss, Shape
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native.trainer import forward
from deap_geaf.algorithms.batching import map_in_threads, thread_count
from deap_geaf.data import Schema
from deap_geaf.data.encoding import VALUES
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.data.targets import Target
from deap_geaf.searching import Head, TableModel
from deap_geaf.storage import Archive, StrPath, write_archive

KIND = "activations model"

_CHUNK_ROWS = 8192


@dataclass(frozen=True, eq=False, repr=False)
class Model(TableModel):
    """The mean prediction of its members, which are trained networks, from raw columns."""

    #: The first member's network.
    network: Network
    members: list[Member]
    preprocessor: Preprocessor
    target: Target
    #: The layout of the file that it was trained on, if any.
    schema: Schema | None = None
    #: Threads for predicting; None for all cores.
    jobs: int | None = None

    def __repr__(self) -> str:
        return f"<Model of {len(self.members)} network(s), {self.parameters} parameters>"

    @property
    def activations(self) -> list[str]:
        """Each layer's function, in the first member."""
        return [expression.text for expression in self.members[0].expressions]

    @property
    def networks(self) -> list[Network]:
        """The different networks among its members."""
        return [*dict.fromkeys(member.network for member in self.members)]

    @property
    def input_neurons(self) -> str | None:
        """The first member's, as text; None if it reads the scaled columns alone."""
        inputs = self.members[0].fitted.inputs
        return str(inputs) if inputs else None

    @property
    def values(self) -> list[str]:
        """Those of the raw, scaled and quantile values of the columns that any member reads."""
        plans = [member.plan for member in self.members]
        read = {plan.value for plan in plans} | {bank[0] for plan in plans for bank in plan.banks}
        return [name for name in VALUES if name in read and self.preprocessor.numeric]

    @property
    def parameters(self) -> int:
        """Weights, biases and learned constants, of all members together."""
        shape = _shape(self.preprocessor, self.target)
        return sum(member.network.parameters(*shape) for member in self.members)

    @property
    def n_inputs(self) -> int:
        return self.preprocessor.n_inputs

    @property
    def heads(self) -> list[Head]:
        count = np.size(self.target.mean)
        unnamed = [f"prediction_{i + 1}" for i in range(count)] if count > 1 else ["prediction"]
        names = [*self.schema.targets] if self.schema else unnamed
        return [Head(None, names, self.preprocessor, self.target)]

    @property
    def loss(self) -> str:
        """The name of the loss, which says what the last layer's outputs mean."""
        return self.network.loss(Loss.for_classes(len(self.target.classes))).name

    def outputs(self, X: ArrayLike, task: str | None = None) -> np.ndarray:
        """Probabilities, or a column for each value; NaN where an activation leaves its domain."""
        target, own = self.head(task).target, self.preprocessor
        frame = own.select(X)

        def run(start: int) -> np.ndarray:
            return self.outputs_of_read(own.read(frame.iloc[start : start + _CHUNK_ROWS]))

        starts = range(0, len(frame), _CHUNK_ROWS)
        chunks = map_in_threads(run, starts, thread_count(self.jobs) if len(starts) > 1 else 1)
        return np.concatenate(chunks or [np.empty((0, target.width))])

    def outputs_of_read(self, read: np.ndarray) -> np.ndarray:
        """``outputs`` for a matrix that the preprocessor has read."""
        given = self.preprocessor.for_networks(read, self.values)
        return self.target.restore(self.mean_outputs(*given))

    def mean_outputs(self, inputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Probabilities or standardised values, from what ``for_networks`` gives."""
        with np.errstate(invalid="ignore"):
            said = (forward(member, inputs, values).astype(float) for member in self.members)
            total = sum(decode_outputs(np, outputs, self.loss) for outputs in said)
        return np.divide(total, len(self.members))

    def export(self, format: str, path: StrPath) -> None:
        """Write it in a form that runs without this package: see ``activations.export``."""
        from deap_geaf.activations.export import export

        export(self, format, path)

    def save(self, path: StrPath) -> None:
        """Write JSON and arrays into one file, which ``deap_geaf.load`` opens."""
        document = {
            "members": [member.to_json() for member in self.members],
            "preprocessor": self.preprocessor.to_json(),
            "target": asdict(self.target),
            "schema": self.schema and asdict(self.schema),
        }
        arrays: dict[str, np.ndarray] = {}
        for i, member in enumerate(self.members):
            arrays |= member.arrays(f"{i}/")
        write_archive(path, Archive(KIND, document, arrays))

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        document = archive.document
        preprocessor = Preprocessor.from_json(document["preprocessor"])
        target = Target(**document["target"])
        members = [
            load_member(saved, archive.arrays, f"{i}/", _shape(preprocessor, target))
            for i, saved in enumerate(document["members"])
        ]
        schema = document["schema"] and Schema(**document["schema"])
        return cls(members[0].network, members, preprocessor, target, schema)


def _shape(preprocessor: Preprocessor, target: Target) -> Shape:
    outputs = 1 if len(target.classes) == 2 else target.width
    return Shape(preprocessor.n_inputs, outputs, len(preprocessor.numeric))
