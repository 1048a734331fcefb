"""The fields that results are made of. Each is checked, since results are also read back from files."""

import math
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from ..envs.support.errors import printable

_LARGEST = 1e18
_LONGEST_NAME = 200


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def to_dict(self) -> dict[str, Any]:
        """Return plain JSON values."""
        return self.model_dump(mode="json")


def as_name(text: str) -> str:
    """Return one line that a terminal only shows. A long name keeps its end, where paths differ."""
    line = printable(text[-_LONGEST_NAME - 1 :]).replace("\n", "\\n")
    return line if len(line) <= _LONGEST_NAME else "…" + line[1 - _LONGEST_NAME :]


def _null_as(infinity: float) -> BeforeValidator:
    def read(number: Any) -> Any:
        if isinstance(number, int | float) and number != infinity and not abs(number) <= _LARGEST:
            raise ValueError("it is out of range")
        return infinity if number is None else number

    return BeforeValidator(read)


# JSON has no infinity, so an end without a bound is stored as null.
_NULL_IF_INFINITE = PlainSerializer(lambda number: number if math.isfinite(number) else None, when_used="json")

Number = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST)]
Low = Annotated[float, Field(strict=True), _null_as(-math.inf), _NULL_IF_INFINITE]
High = Annotated[float, Field(strict=True), _null_as(math.inf), _NULL_IF_INFINITE]
Count = Annotated[int, Field(ge=0, lt=2**64)]
Name = Annotated[str, BeforeValidator(lambda text: as_name(text) if isinstance(text, str) else text)]
Text = Annotated[str, BeforeValidator(lambda text: printable(text[:10_000]) if isinstance(text, str) else text)]
