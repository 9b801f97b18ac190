"""Find requested columns among those that a source has."""

from collections.abc import Callable, Iterable, Sequence

from .batch import SourceError, quoted

_MOST_LISTED = 50


class MissingColumn(SourceError):
    def __init__(self, name: str, present: Sequence[str], where: str) -> None:
        super().__init__(name, present, where)

    def __str__(self) -> str:
        name, present, where = self.args
        listed = ", ".join(quoted(other) for other in present[:_MOST_LISTED]) or "none"
        if len(present) > _MOST_LISTED:
            listed += f" and {len(present) - _MOST_LISTED} more"
        return f"{where} has no column {name!r}; its columns are {listed}"


def find_copies(
    wanted: Iterable[str], present: Sequence[str], where: str, fold: Callable[[str], str] = str
) -> dict[str, list[int]]:
    """The positions of each wanted name: by exact match, or else by match after `fold`."""
    positions = {}
    for name in wanted:
        matches = [i for i, other in enumerate(present) if other == name]
        matches = matches or [i for i, other in enumerate(present) if fold(other) == fold(name)]
        if not matches:
            raise MissingColumn(name, present, where)
        positions[name] = matches
    return positions


def find_columns(wanted: Iterable[str], present: Sequence[str], where: str) -> dict[str, int]:
    """The position of each wanted name, which must appear once."""
    copies = find_copies(wanted, present, where)
    for name, positions in copies.items():
        if len(positions) > 1:
            raise SourceError(f"{where} has {len(positions)} columns named {name!r}; rename one")
    return {name: positions[0] for name, positions in copies.items()}
