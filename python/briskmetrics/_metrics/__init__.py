"""Every metric function."""

from . import (
    agreement,
    areas,
    calibration,
    confusion,
    curves,
    decisions,
    label_ranking,
    precision_recall,
    probability,
    regression,
    report,
    retrieval,
    thresholds,
)
from .agreement import *
from .areas import *
from .calibration import *
from .confusion import *
from .curves import *
from .decisions import *
from .label_ranking import *
from .precision_recall import *
from .probability import *
from .regression import *
from .report import *
from .retrieval import *
from .thresholds import *

__all__: list[str] = []
__all__ += agreement.__all__
__all__ += areas.__all__
__all__ += calibration.__all__
__all__ += confusion.__all__
__all__ += curves.__all__
__all__ += decisions.__all__
__all__ += label_ranking.__all__
__all__ += precision_recall.__all__
__all__ += probability.__all__
__all__ += regression.__all__
__all__ += report.__all__
__all__ += retrieval.__all__
__all__ += thresholds.__all__
