"""Names for the types that several layers pass around."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
# Called with a stage's description, its steps done and its steps in all.
Progress: TypeAlias = Callable[[str, int, int], None]
