"""How a result shows in a notebook. Importing genbound supplies the renderer, from `report`."""

from collections.abc import Callable
from typing import Any, TypeAlias

Renderer: TypeAlias = Callable[[Any], str]

_renderer: Renderer


def set_renderer(renderer: Renderer) -> Renderer:
    """Name the function that turns a result into HTML."""
    global _renderer
    _renderer = renderer
    return renderer


def as_html(result: object) -> str:
    """Return a certificate or a comparison as HTML for a notebook's cell."""
    return _renderer(result)
