"""Every metric function."""

import typing

from .agreement import *
from .areas import *
from .base_rates import *
from .calibration import *
from .cluster_information import *
from .cluster_pairs import *
from .cluster_shapes import *
from .confusion import *
from .correlation import *
from .curves import *
from .decisions import *
from .forecasting import *
from .label_ranking import *
from .operating_points import *
from .overlap import *
from .precision_recall import *
from .probability import *
from .rates import *
from .regression import *
from .report import *
from .retrieval import *
from .thresholds import *

if not typing.TYPE_CHECKING:  # Without it, a star import would bring the modules too.
    __all__ = [name for name, value in globals().items() if callable(value)]
