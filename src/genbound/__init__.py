"""Proven bounds on how wrong a model can be on data it has not seen."""

from typing import Any

import lazy_loader

from genbound.results import notebook

__version__ = "0.1.0"

# The public names are those in __init__.pyi. Most need SciPy, scikit-learn or pandas, so each is
# imported when it is first used.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


@notebook.set_renderer
def _render(result: Any) -> str:
    from genbound.report.page import fragment

    return fragment(result)
