"""Exact point-in-polygon classification of data frames, Arrow tables and NumPy arrays.

The work is done by a ``polyslab`` process; this package only talks to it.
"""

from ._classifier import Classifier
from ._join import sjoin
from ._options import CountOptions, Options
from ._server import Error

__all__ = ["Classifier", "CountOptions", "Error", "Options", "sjoin"]
__version__ = "0.1.0"
