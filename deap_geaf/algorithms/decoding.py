"""Values from what ``encoding`` made of them, without calling any class of the user's."""

import array
import base64
import io
import random
from collections import deque
from typing import Any

import numpy as np
from deap import gp

from deap_geaf.algorithms.catalogue import Catalogue
from deap_geaf.algorithms.encoding import BASES, TAG, attributes_of

_BIT_GENERATORS = {cls.__name__: cls for cls in np.random.BitGenerator.__subclasses__()}


class Decoder:
    """Decodes values in the order in which one ``Encoder`` encoded them."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._objects: list[object] = []
        self._reused: set[int] = set()

    def decode(self, data: Any, live: Any = None) -> Any:
        """The value. Plain objects within ``live`` are filled in place, for those who hold them."""
        if isinstance(data, list):
            alike = isinstance(live, list) and len(live) == len(data)
            return list(map(self.decode, data, live if alike else [None] * len(data), strict=True))
        if not isinstance(data, dict):
            return data
        if TAG not in data:
            live = live if isinstance(live, dict) else {}
            return {key: self.decode(item, live.get(key)) for key, item in data.items()}
        match data[TAG]:
            case "tuple":
                return tuple(self.decode(data["items"]))
            case "frozenset":
                return frozenset(self.decode(data["items"]))
            case "dict":
                return dict(self.decode(data["items"]))
            case "bytes":
                return bytes.fromhex(data["hex"])
            case "complex":
                return complex(*data["parts"])
            case "scalar":
                return np.frombuffer(bytes.fromhex(data["hex"]), data["dtype"])[0]
            case "dtype":
                return self._array(data["empty"]).dtype
            case "named":
                return self._catalogue.find(data["name"])
            case "ephemeral":
                node = object.__new__(self._catalogue.find(data["class"]))
                node.value = self.decode(data["value"])
                return node
            case "number":
                return gp.Terminal(data["value"], False, self._catalogue.find(data["type"]))
            case "same":
                return self._objects[data["place"]]
        place = len(self._objects)
        self._objects.append(None)
        if data[TAG] == "object":
            return self._object(data, live, place)
        self._objects[place] = self._stateful(data)
        return self._objects[place]

    def _stateful(self, data: dict[str, Any]) -> object:
        state = self.decode(data.get("state"))
        match data[TAG]:
            case "random":
                generator = random.Random()
                generator.setstate(state)
                return generator
            case "generator":
                return np.random.Generator(_bit_generator(state))
            case "random_state":
                legacy = np.random.RandomState(_bit_generator(state))
                legacy.set_state(state)
                return legacy
            case "seed_sequence":
                return np.random.SeedSequence(**state)
            case "deque":
                return deque(self.decode(data["items"]), data["maxlen"])
        raise ValueError(f"unknown kind of value {data[TAG]!r}")

    def _object(self, data: dict[str, Any], live: Any, place: int) -> object:
        cls, items = self._catalogue.find(data["class"]), data["items"]
        base: Any = next(base for base in BASES if issubclass(cls, base))
        value: Any
        if base is object and type(live) is cls and id(live) not in self._reused:
            value = live
            self._reused.add(id(live))
        elif base is np.ndarray:
            value = self._array(items).view(cls)
        elif base is array.array:
            value = base.__new__(cls, *items)
        elif base in (tuple, frozenset):
            value = base.__new__(cls, self.decode(items))
        else:
            value = base.__new__(cls)
        self._objects[place] = value  # before its parts, which may refer back to it
        if base in (list, set, dict):
            base.__init__(value, self.decode(items))
        for name, attribute in self.decode(data["attributes"], attributes_of(value)).items():
            object.__setattr__(value, name, attribute)
        return value

    def _array(self, data: Any) -> np.ndarray:
        if isinstance(data, str):
            return np.load(io.BytesIO(base64.b64decode(data)), allow_pickle=False)
        return np.fromiter(self.decode(data["objects"]), object).reshape(data["shape"])


def _bit_generator(state: dict[str, Any]) -> np.random.BitGenerator:
    generator = _BIT_GENERATORS[state["bit_generator"]]()
    generator.state = state
    return generator
