"""The report's picture of the groups of squares that the best program has tables over."""

from collections.abc import Iterator

from arena.games.othello.table_list import read_tables
from engines.tables import Tables
from engines.tables.groups import images, parse_group
from engines.tables.kernels import COUNTS
from evolve import state
from evolve.api import Picture, Run, asset, render

_PACKAGE = "arena.games.othello"


def pictures(run: Run) -> Iterator[Picture]:
    [best] = run.store.top(1)
    names = read_tables(best.source) or []
    groups = {name: parse_group(name) for name in names if name not in COUNTS}
    if not groups:
        return
    tables = Tables(names, state.decode(state.detach(run.text_of(best))[1]))
    sizes = {name: [importance**0.5 for importance in tables.importance(name)] for name in groups}
    largest = max(map(max, sizes.values())) or 1
    boards = [
        {
            "name": name,
            "squares": [(square, size / largest) for square, size in zip(group, sizes[name], strict=True)],
            "mirrored": sorted({square for image in images(group) for square in image} - set(group)),
        }
        for name, group in sorted(groups.items(), key=lambda item: -sum(sizes[item[0]]))
    ]
    caption = (
        f"The groups of squares for which #{best.id} has learned tables. The larger a disc, the more the table depends"
        " on that square. Each group is also read in its turns and mirror images, which cover the dotted squares."
    )
    if counts := [name for name in names if name in COUNTS]:
        caption += f" More tables go by the number of {', of '.join(counts)}."
    yield Picture(
        "Learned tables", render(_PACKAGE, "tables", boards=boards), caption, asset(_PACKAGE, "tables.css"), wide=True
    )
