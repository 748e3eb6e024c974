"""`genbound plan`. Its options and their help are those of the function that it calls."""

import inspect
from typing import Any

from genbound.cli.derived import described, option, with_options
from genbound.cli.terminal import show
from genbound.planning import plans


def plan(*, json: bool = False, **settings: Any) -> None:
    """Find how many rows it takes to show a target."""
    show(plans.plan(**settings), as_json=json)


_HELP = described(plans.plan)
_OPTIONS = [
    option(setting.name, setting.annotation, setting.default, _HELP.get(setting.name))
    for setting in inspect.signature(plans.plan).parameters.values()
]
with_options(plan, _OPTIONS)
