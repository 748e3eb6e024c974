"""The flags shared by the commands that read a file. pandas loads only once one is read."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from genbound.tables.options import Form, Options

if TYPE_CHECKING:
    from genbound.tables.table import Table

# A path, or - for standard input.
File = Annotated[Path, Parameter(allow_leading_hyphen=True)]

_FLAGS = Parameter(name="*", group=Group("Reading the file (detected unless given)", sort_key=1))


@_FLAGS
@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """The flags of a command that learns from a table."""

    def table(self, file: Path, target: str, groups: str | None = None) -> "Table":
        """Read features and labels. The file `-` is standard input."""
        from genbound.tables.table import read_table

        return read_table(file, target, groups=groups, **asdict(self))


@_FLAGS
@dataclass(frozen=True, kw_only=True)
class FileForm(Form):
    """The flags of a command that is told which columns to read."""


# The defaults of the two parameters: everything is detected.
READING = Reading()
FILE_FORM = FileForm()
