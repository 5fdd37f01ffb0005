"""An expression as a Keras activation. Importing this lets Keras load models that have one."""

from typing import Any

from deap_geaf.errors import import_extra
from deap_geaf.expressions.opcodes import postfix
from deap_geaf.expressions.parser import parse
from deap_geaf.expressions.primitives import run_postfix

keras = import_extra("keras", "tensorflow")


@keras.saving.register_keras_serializable(package="deap_geaf")
class KerasActivation:
    """A function of plain ``keras.ops``, which is saved as its text."""

    def __init__(self, text: str) -> None:
        self.text, self._instructions = text, postfix(parse(text))

    def __call__(self, x: Any) -> Any:
        return run_postfix(self._instructions, keras.ops, x)

    def get_config(self) -> dict[str, str]:
        return {"text": self.text}

    @classmethod
    def from_config(cls, config: dict[str, str]) -> KerasActivation:
        return cls(config["text"])
