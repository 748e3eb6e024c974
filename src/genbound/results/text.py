"""Numbers and users' words as text that claims no more than is true and stays text."""

import math
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from numbers import Integral

from prettytable import PrettyTable

_WIDTH = 88
_MOST_CONFIDENCE_DECIMALS = 15
# Controls, and the invisible format characters that can reorder a line.
_UNPRINTABLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def percent_up(rate: float) -> str:
    """Write a rate as a percentage, rounded up to two decimals or, if tiny, two digits.

    >>> percent_up(0.052001), percent_up(0.25), percent_up(3.01e-7)
    ('5.21%', '25.00%', '0.000031%')
    """
    decimals = _decimals(rate)
    return _percent(math.ceil(Fraction(rate) * 100 * 10**decimals), decimals) + "%"


def percent(rate: float) -> str:
    """Write an observed rate as a percentage, to the nearest. Only bounds round outward.

    >>> percent(0.05), percent(2 / 3), percent(3.01e-7)
    ('5.00%', '66.67%', '0.000030%')
    """
    return f"{rate:.{_decimals(rate)}%}"


def _decimals(rate: float) -> int:
    return max(2, 1 - (Decimal(rate).adjusted() + 2)) if rate else 2


def percent_down(rate: float) -> str:
    """Write a rate as a percentage, rounded down to two decimals.

    >>> percent_down(0.861449)
    '86.14%'
    """
    return _percent(math.floor(Fraction(rate) * 100 * 10**2), 2) + "%"


def number_toward(value: float, direction: int, digits: int = 6) -> str:
    """Write a number, rounded up (1), down (-1) or to the nearest (0). Counts stay whole.

    >>> number_toward(2 / 3, 1), number_toward(2 / 3, -1), number_toward(10**7 + 1, 0)
    ('0.666667', '0.666666', '10,000,001')
    """
    whole = isinstance(value, Integral)
    if whole and abs(value) < 10**15:
        return f"{value:,}"
    exact = Decimal(int(value)) if whole else Decimal(repr(float(value)))
    if not exact.is_finite():
        return str(float(value))
    rounding = {1: ROUND_CEILING, -1: ROUND_FLOOR, 0: ROUND_HALF_EVEN}[direction]
    short = Context(prec=digits, rounding=rounding).normalize(exact)
    return format(short, ",f" if -5 < short.adjusted() < 15 else "e")


def confidence(delta: float) -> str:
    """Write `1 - delta` as a percentage, rounded down.

    `delta` is read as the decimal that the user typed, so 0.05 gives 95%. The bounds' outward
    rounding is far larger than the gap between that decimal and its float.

    >>> confidence(0.05), confidence(1e-8), confidence(1 / 3)
    ('95%', '99.999999%', '66.66%')
    """
    short = Context(prec=4, rounding=ROUND_CEILING).create_decimal(repr(delta))
    units = math.floor((1 - Fraction(short)) * 100 * 10**_MOST_CONFIDENCE_DECIMALS)
    return _percent(units, _MOST_CONFIDENCE_DECIMALS).rstrip("0").rstrip(".") + "%"


def _percent(units: int, decimals: int) -> str:
    whole, part = divmod(units, 10**decimals)
    return f"{whole}.{part:0{decimals}d}"


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on instead of showing."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _UNPRINTABLE else char for char in text
    )


def wrapped(text: str, first: str = "", others: str = "") -> str:
    """Break text into lines for a terminal, after these indents."""
    return textwrap.fill(
        printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=others,
        break_on_hyphens=False,
    )


def bulleted(sections: Mapping[str, Sequence[str]]) -> list[str]:
    """Return a block of text for each heading that has lines under it."""
    return [
        "\n".join([heading, *(wrapped(line, "  - ", "    ") for line in lines)])
        for heading, lines in sections.items()
        if lines
    ]


def tabulated(
    rows: Sequence[Sequence[str]], sides: str, indent: str = "", least_widths: Sequence[int] = ()
) -> str:
    """Set rows of text in columns. `sides` has an l or an r for each column.

    >>> print(tabulated([("method", "bound"), ("vc", "0.50")], "lr"))
    method  bound
    vc       0.50
    """
    table = PrettyTable(header=False, border=False, padding_width=0, right_padding_width=2)
    table.add_rows([list(map(printable, row)) for row in rows])
    for name, side in zip(table.field_names, sides, strict=True):
        table.align[name] = "r" if side == "r" else "l"
    table.min_width.update(zip(table.field_names, least_widths, strict=False))
    return "\n".join((indent + line).rstrip() for line in table.get_string().splitlines())


def counted(n: int, noun: str) -> str:
    """Write a count with its noun: '1 row', '1,200 rows'."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def quoted(value: object, longest: int = 60) -> str:
    """Quote a user's label, cell or column name, shortened if it is long."""
    text = str(value)
    return repr(text if len(text) <= longest else text[: longest - 3] + "...")


def listed(values: Iterable[object], most: int = 8) -> str:
    """Quote the first few of a user's values and count the others."""
    items = list(values)
    shown = ", ".join(quoted(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
