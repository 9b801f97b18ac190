"""Write the API reference to docs/api/html, from the docstrings of the installed package."""

import importlib
import sys
import warnings
from pathlib import Path

import pdoc

MODULES = ("briskmetrics", "briskmetrics.textbook", "briskmetrics.boosting", "briskmetrics.cluster")
HERE = Path(__file__).parent
OUTPUT = HERE / "html"


def left_out(module: str) -> list[str]:
    page = (OUTPUT / f"{module.replace('.', '/')}.html").read_text("utf-8")
    names = (name for name in importlib.import_module(module).__all__ if f'"{name}"' not in page)
    return [path for name in names if (path := f"{module}.{name}") not in MODULES]


if __name__ == "__main__":
    # Classes give their public path as their module, where pdoc then misses their source.
    warnings.filterwarnings("ignore", "Cannot determine where")
    pdoc.render.configure(docformat="google", show_source=False, template_directory=HERE)
    # It finds `textbook` by itself, in `__all__`.
    pdoc.pdoc(
        "briskmetrics", "briskmetrics.boosting", "briskmetrics.cluster", output_directory=OUTPUT
    )
    if missing := [name for module in MODULES for name in left_out(module)]:
        sys.exit(f"The reference lacks {', '.join(missing)}")
    print(f"Open {OUTPUT / 'index.html'}")
