"""What a saved run keeps about its file, in order to read that file again or a new one alike."""

import json
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from genbound.data.cells.dates import LAYOUTS
from genbound.results.errors import InputError
from genbound.tables.limits import MOST_SPARSE_COLUMNS
from genbound.tables.options import Options

Kind = Literal["number", "date", "text"]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="forbid")


class Column(_Part):
    """A feature, and its position in the file, counting from 0."""

    name: str
    position: int = Field(ge=0)
    kind: Kind
    date_layout: str | None = None


class Dense(_Part):
    """The columns of a table."""

    features: list[Column] = Field(min_length=1)
    has_header: bool
    n_columns: int = Field(ge=1)
    n_spare: int = Field(ge=0)
    target_position: int = Field(ge=0)
    decimal_comma: bool = False

    @model_validator(mode="after")
    def _check_features(self) -> Self:
        names = {column.name for column in self.features}
        positions = {c.position for c in self.features if c.position < self.n_columns}
        if not len(names) == len(positions - {self.target_position}) == len(self.features):
            raise ValueError("each feature needs a name and a position of its own")
        if not {column.date_layout for column in self.features} <= {None, *LAYOUTS}:
            raise ValueError("a date layout is unknown")
        return self


class Sparse(_Part):
    """The columns of a LIBSVM file."""

    n_features: int = Field(ge=1, le=MOST_SPARSE_COLUMNS + 1)
    first_index: Literal[0, 1]


class Schema(_Part):
    """The arguments with which a file was read, and the columns that came of it."""

    target: str
    groups: str | None
    options: Options
    columns: Dense | Sparse


def as_schema(saved: Any) -> Schema:
    """Check a schema that comes from a saved run."""
    try:
        return Schema.model_validate_json(json.dumps(saved))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, ["schema", *fault["loc"]]))
        raise InputError(
            f"The saved description of the columns is damaged ({place}: {fault['msg']}). "
            "Restore the run, or certify again."
        ) from error
