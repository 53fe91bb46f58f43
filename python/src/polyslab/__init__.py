"""Exact point-in-polygon classification of Arrow tables and NumPy arrays.

The work is done by a ``polyslab`` process; this package only talks to it.
"""

from ._classifier import Classifier
from ._options import Options
from ._server import Error

__all__ = ["Classifier", "Error", "Options"]
__version__ = "0.1.0"
