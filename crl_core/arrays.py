"""Array types. Samples are rows, and `adjacency[i, j]` means i → j."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Mask = NDArray[np.bool_]
Indices = NDArray[np.integer]
