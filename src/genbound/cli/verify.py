"""`genbound verify`. Heavy libraries load only once it runs."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import genbound
from genbound.cli.delivery import CheckFailed
from genbound.cli.reading import FILE_FORM, FileForm
from genbound.cli.terminal import show, working


def verify(
    folder: Path,
    file: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    json: bool = False,
    form: FileForm = FILE_FORM,
) -> None:
    """Recompute a saved run's bound and, given its data, its evidence. Status 1 if any differs.

    Parameters
    ----------
    folder
        A run that was saved with --out.
    file
        The table that was certified, in any format. It is read with the flags of that run,
        unless you give any of your own. - is standard input.
    json
        Print one JSON object.
    """
    with working() as progress:
        progress("Verifying", 0, 1)
        from genbound.runs.verifying import verify_file

        found = genbound.verify(folder) if file is None else verify_file(folder, file, form)
    show(found, as_json=json)
    if not found.ok:
        raise CheckFailed(found.verdict)
