"""From what a user names or hands over to an environment."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import cache, partial
from typing import Any

import numpy as np

from deap_geaf.control.environment import Environment
from deap_geaf.errors import InputError, MissingExtra, import_extra

_LIMITS = {"max_steps_in_episode", "max_episode_steps"}
_GYMNAX_NAMES = {"max_episode_steps": "max_steps_in_episode"}
#: Parameters that gymnax keeps beside those that they follow from, and does not work out.
_DERIVED: Mapping[str, Mapping[str, Callable[[Any], float]]] = {
    "CartPole-v1": {
        "total_mass": lambda params: params.masscart + params.masspole,
        "polemass_length": lambda params: params.masspole * params.length,
    }
}


def find(source: Any, parameters: Mapping[str, Any]) -> Environment:
    """The environment of an id, of an object with gymnax's methods, or of a Gymnasium maker."""
    if isinstance(source, str):
        return _by_id(source, dict(parameters))
    if hasattr(source, "step_env"):
        return _functional(getattr(source, "name", type(source).__name__), source, parameters)
    if not callable(source):
        raise InputError(
            "an environment is an id, an object with gymnax's methods, or a function that makes "
            f"one of Gymnasium's; not {source!r}"
        )
    import_extra("gymnasium", "control")
    from deap_geaf.control.stateful import StatefulEnvironment

    make = partial(source, **parameters)
    with closing(make()) as env:
        name = env.spec.id if env.spec else type(env.unwrapped).__name__
        threshold = env.spec and _threshold(env.spec, parameters)
    return StatefulEnvironment(name, dict(parameters), make, threshold)


def read_variant(text: str) -> tuple[str, dict[str, Any]]:
    """An id and its parameters, from text such as ``Pendulum-v1,g=5,m=1.5``."""
    name, *settings = (part.strip() for part in text.split(","))
    parameters = {}
    for setting in settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not (key and equals and value) or key in parameters:
            raise InputError(f"{text}: write each parameter once, as in {name},NAME=1.5")
        try:
            is_word = value.lower() in ("true", "false", "null")
            parameters[key] = json.loads(value.lower() if is_word else value)
        except ValueError:
            parameters[key] = _number_or_text(value)
    return name, parameters


def _number_or_text(value: str) -> float | str:
    try:
        return float(value)  # JSON has no .5
    except ValueError:
        return value


def _by_id(name: str, parameters: dict[str, Any]) -> Environment:
    gymnasium = import_extra("gymnasium", "control")
    if ":" in name or name not in import_extra("gymnax", "control").registered_envs:
        return _registered(name, parameters)
    env, in_both = _gymnax(name), name in gymnasium.registry
    if in_both and not parameters.keys() - _LIMITS <= _fields(env.default_params):
        try:
            return _registered(name, parameters)
        except InputError as error:
            known = ", ".join(sorted(_fields(env.default_params)))
            raise InputError(f"{error}; gymnax's {name} has the parameters {known}") from None
    threshold = _threshold(gymnasium.spec(name), parameters) if in_both else None
    twin = partial(_registered, name, {}) if in_both and not parameters else None
    return _functional(name, env, parameters, threshold=threshold, twin=twin)


@cache
def _gymnax(name: str) -> Any:
    """One object for each id, since compiled code belongs to the object."""
    return import_extra("gymnax", "control").make(name)[0]


def _functional(name: str, env: Any, parameters: Mapping[str, Any], **more: Any) -> Environment:
    from deap_geaf.control.functional import FunctionalEnvironment

    params, given = env.default_params, dict(parameters)
    if not (dataclasses.is_dataclass(type(params)) and hasattr(params, "max_steps_in_episode")):
        raise InputError(f"{name}'s default_params must be a dataclass with max_steps_in_episode")
    parameters = {_GYMNAX_NAMES.get(key, key): value for key, value in given.items()}
    if unknown := sorted(parameters.keys() - _fields(params)):
        known = ", ".join(sorted(_fields(params)))
        raise InputError(f"{name} has no parameter {unknown[0]}; choose from {known}")
    changes = {key: _like(getattr(params, key), key, value) for key, value in parameters.items()}
    params = dataclasses.replace(params, **changes)
    for key, derive in _DERIVED.get(name, {}).items():
        params = dataclasses.replace(params, **{key: parameters.get(key, derive(params))})
    return FunctionalEnvironment(name, given, env, params, **more)


def _fields(params: Any) -> set[str]:
    return {field.name for field in dataclasses.fields(params)}


def _like(usual: Any, key: str, value: Any) -> Any:
    """The value in its default's type, so that ``g=5`` is the float that ``g=5.0`` is."""
    given, default = np.asarray(value), np.asarray(usual)
    if given.dtype.kind not in "biuf" or given.shape != default.shape or np.isnan(given).any():
        raise InputError(f"the parameter {key} must be like {usual}, not {value!r}")
    is_exact = default.dtype.kind == "f" or (given == given.astype(default.dtype)).all()
    typed = given.astype(default.dtype) if is_exact else given
    return typed if typed.ndim else typed.item()


def _registered(name: str, parameters: dict[str, Any]) -> Environment:
    import gymnasium
    from gymnasium.envs.registration import load_env_creator

    from deap_geaf.control.stateful import StatefulEnvironment

    try:
        env = gymnasium.make(name, **parameters)
    except gymnasium.error.DependencyNotInstalled as error:
        raise MissingExtra(f"{name}: {error}") from error
    except Exception as error:  # each environment has its own way to refuse a parameter
        cause = str(error).split(" was raised from ")[0].strip().rstrip(".")
        raise InputError(f"cannot make the environment {name}: {cause}") from error
    env.close()
    # With the class itself, a spec also works in a process that has not run the user's script.
    spec = env.spec
    assert spec is not None
    if isinstance(spec.entry_point, str):
        creator: Any = load_env_creator(spec.entry_point)
        spec = dataclasses.replace(spec, entry_point=creator)
    make = partial(gymnasium.make, spec, disable_env_checker=True)
    draws = "rgb_array" in env.metadata.get("render_modes", ())
    drawing = partial(make, render_mode="rgb_array") if draws else None
    return StatefulEnvironment(name, parameters, make, _threshold(spec, parameters), drawing)


def _threshold(spec: Any, parameters: Mapping[str, Any]) -> float | None:
    """Gymnasium's own, which says nothing about episodes of another length."""
    return None if _LIMITS & parameters.keys() else spec.reward_threshold
