"""JSON as the commands print it and a run saves it."""

import json
from typing import Any


def json_text(value: Any) -> str:
    """Write indented JSON, but each list of numbers on one line, since some hold thousands.

    >>> print(json_text({"rows": [1, 2], "notes": ["a"]}))
    {
      "rows": [1, 2],
      "notes": [
        "a"
      ]
    }
    """
    # The round trip turns tuples into lists, and keys into text.
    return _laid_out(json.loads(json.dumps(value, allow_nan=False)), "\n")


def _laid_out(value: Any, margin: str) -> str:
    inner = margin + "  "
    if isinstance(value, dict) and value:
        ends, lines = "{}", [f"{json.dumps(k)}: {_laid_out(v, inner)}" for k, v in value.items()]
    elif isinstance(value, list) and any(isinstance(item, str | list | dict) for item in value):
        ends, lines = "[]", [_laid_out(item, inner) for item in value]
    else:
        return json.dumps(value)
    return ends[0] + inner + f",{inner}".join(lines) + margin + ends[1]
