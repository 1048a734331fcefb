"""What the sections of a config are made of."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Self, get_args, get_origin

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from ..envs.game import Game
from ..envs.support.errors import Refusal, quote, unknown
from .yaml_file import scalar

MAX_RUN_STEPS = 10**12
MAX_ENVS = 2**16

_RL_ZOO = {"n_timesteps": "steps", "n_envs": "envs", "net_arch": "layers", "policy_kwargs": "layers"}


def unknown_key(what: str, key: Any, known: Collection[str]) -> Refusal:
    if key in _RL_ZOO:
        return Refusal(f"Unknown {what} {quote(key)}. Here it is called `{_RL_ZOO[key]}`, in an algorithm's section.")
    return unknown(what, key, known)


def setting(default: Any, meaning: str, low: float | None = None, high: float | None = None) -> Any:
    return Field(default, description=meaning, ge=low, le=high)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    @classmethod
    def known_keys(cls) -> list[str]:
        return list(cls.model_fields)

    @model_validator(mode="before")
    @classmethod
    def _no_other_keys(cls, values: Any) -> Any:
        _refuse_other_keys(cls, cls.known_keys(), values)
        return {} if values is None else values

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        kinds = _kinds(annotation)
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        if get_origin(annotation) is tuple and isinstance(value, str | int):
            return [scalar(item.strip()) for item in str(value).split(",")]
        if isinstance(value, str) and str not in kinds:
            value = scalar(value.strip())
        items = value if isinstance(value, list | tuple) else [value]
        if any(isinstance(item, bool) for item in items) and bool not in kinds and (int in kinds or float in kinds):
            raise ValueError("It must be a number.")
        return value


def _refuse_other_keys(model: type[BaseModel], known: list[str], values: Any) -> None:
    """Also look into the models within a user's settings, which would ignore a mistyped key."""
    fields = model.model_fields | {field.alias: field for field in model.model_fields.values() if field.alias}
    for key, value in values.items() if isinstance(values, Mapping) else ():
        if key not in known and key not in fields:
            raise unknown_key("key", key, known)
        inner = fields[key].annotation if key in fields else None
        if isinstance(inner, type) and issubclass(inner, BaseModel) and "extra" not in inner.model_config:
            _refuse_other_keys(inner, list(inner.model_fields), value)


def _kinds(annotation: Any) -> list[Any]:
    """Return the types that an annotation is made of."""
    return [kind for part in get_args(annotation) for kind in _kinds(part)] or [annotation]


Layers = Annotated[tuple[Annotated[int, Field(ge=1, le=1024)], ...], Field(max_length=8)]


class AlgorithmSettings(Section):
    """An algorithm's section. Each has its own `steps`, since a step costs each a different time."""

    steps: int = setting(1_000_000, "How long the whole run is, in the algorithm's own steps.", 1, MAX_RUN_STEPS)

    def completed(self, game: Game) -> Self:
        """Return these settings with the defaults that follow from the game, or from other settings."""
        return self

    def check(self, game: Game) -> None:
        """Raise a `Refusal` if the algorithm, with these settings, cannot learn this game."""


class LearnerSettings(AlgorithmSettings):
    """What the algorithms that train a network on batches of games have in common."""

    steps: int = setting(3_000_000, "Decisions of the learner in the whole run.", 1000, MAX_RUN_STEPS)
    envs: int = setting(1024, "Games played side by side.", 1, MAX_ENVS)
    layers: Layers = setting((64, 64), "Widths of the hidden ReLU layers.")
    learning_rate: float = setting(3e-3, "At the start.", 0, 1)
    final_learning_rate: float = setting(0.0, "At the end. It falls linearly.", 0, 1)
