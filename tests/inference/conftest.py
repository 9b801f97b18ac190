import sys
from pathlib import Path

# For the problems that the evaluator's tests use.
sys.path.insert(0, str(Path(__file__).parents[1] / "evaluation"))
