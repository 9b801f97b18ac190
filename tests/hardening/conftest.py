import sys
from pathlib import Path

# The table of every metric is shared with the tests of their values.
sys.path.insert(0, str(Path(__file__).parents[1] / "metrics"))
