"""The account of how a certificate's chance of being wrong is shared out."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from genbound.results.arguments import check_delta
from genbound.results.errors import InputError


@dataclass(frozen=True)
class Share:
    """The part of the failure probability that one event may use.

    `key` names the event for programs and saved runs. `purpose` puts it into words.
    """

    purpose: str
    delta: float
    key: str = ""


@dataclass(frozen=True)
class Ledger:
    """Shares of `delta`, fixed before the evidence is read.

    By the union bound, the claims that the shares pay for hold together with probability at
    least `1 - delta`. A ledger that overspends cannot be built.
    """

    delta: float
    shares: tuple[Share, ...]

    def __post_init__(self) -> None:
        check_delta(self.delta)
        for share in self.shares:
            if not 0 < share.delta < 1:
                raise InputError(
                    f"The share of delta left for {share.purpose} is {share.delta}. "
                    "Use a larger delta or share it among fewer claims."
                )
        if len({share.key or share.purpose for share in self.shares}) < len(self.shares):
            raise InputError("Each share in a ledger needs a purpose of its own.")
        if sum(Fraction(share.delta) for share in self.shares) > Fraction(self.delta):
            raise InputError(f"The ledger's shares add up to more than delta = {self.delta}.")

    @classmethod
    def divide(
        cls,
        delta: float,
        weights: Mapping[str, float | Fraction],
        purposes: Mapping[str, str] | None = None,
    ) -> "Ledger":
        """Share out `delta` in proportion to `weights`, rounding each share down.

        Both mappings go by the shares' keys. Without `purposes`, the keys serve for those too.

        >>> Ledger.divide(0.04, {"error": 3, "recall": 1})["recall"]
        0.01
        """
        delta = check_delta(delta)
        unit = Fraction(delta) / sum(Fraction(weight) for weight in weights.values())
        shares = (
            Share((purposes or {}).get(key, key), _float_below(unit * Fraction(weight)), key)
            for key, weight in weights.items()
        )
        return cls(delta, tuple(shares))

    def __getitem__(self, name: str) -> float:
        """Return the share with this key, or with this purpose."""
        for share in self.shares:
            if name in (share.key, share.purpose):
                return share.delta
        raise KeyError(name)

    def __iter__(self) -> Iterator[Share]:
        return iter(self.shares)

    def __len__(self) -> int:
        return len(self.shares)


def _float_below(exact: Fraction) -> float:
    nearest = float(exact)
    return nearest if Fraction(nearest) <= exact else math.nextafter(nearest, 0)
