"""The report's picture of the groups of squares that the best program has tables over."""

from collections.abc import Iterator

from arena.games.othello.table_list import read_tables
from engines.tables import Tables
from engines.tables.groups import Group, images, parse_group
from engines.tables.kernels import COUNTS
from evolve import state
from evolve.api import Picture, Program, Run, asset, render

_PACKAGE = "arena.games.othello"


def pictures(run: Run) -> Iterator[Picture]:
    [best] = run.store.top(1)
    names = read_tables(best.source) or []
    groups = {name: parse_group(name) for name in names if name not in COUNTS}
    if not groups:
        return
    tables = Tables(names, state.decode(state.detach(run.text_of(best))[1]))
    counts = [name for name in names if name in COUNTS]
    remark = f"More tables go by the number of {', of '.join(counts)}." if counts else ""
    yield _picture(best, {name: (group, tables.importance(name)) for name, group in groups.items()}, remark)


def network_pictures(run: Run) -> Iterator[Picture]:
    from arena.games.othello.network_mutation import Shape  # a run of plain tables does without the compiled network

    [best] = run.store.top(1)
    if (shape := Shape.read(best.source)) and (packed := run.store.state(best.state)):
        network = shape.network(packed)
        groups = {table.name: (table.squares, network.importance(table)) for table in shape.tables}
        yield _picture(best, groups, f"The network's width is {shape.width}, and its phases number {shape.phases}.")


def _picture(best: Program, groups: dict[str, tuple[Group, list[float]]], remark: str) -> Picture:
    """`groups` has each table's squares and their importance, by its name."""
    sizes = {name: [each**0.5 for each in importance] for name, (_, importance) in groups.items()}
    largest = max(map(max, sizes.values())) or 1
    boards = [
        {
            "name": name,
            "squares": [(square, size / largest) for square, size in zip(group, sizes[name], strict=True)],
            "mirrored": sorted({square for image in images(group) for square in image} - set(group)),
        }
        for name, (group, _) in sorted(groups.items(), key=lambda item: -sum(sizes[item[0]]))
    ]
    caption = (
        f"The groups of squares for which #{best.id} has learned tables. The larger a disc, the more the table depends"
        " on that square. Each group is also read in its turns and mirror images, which cover the dotted squares."
        f" {remark}"
    )
    html = render(_PACKAGE, "tables", boards=boards)
    return Picture("Learned tables", html, caption.strip(), asset(_PACKAGE, "tables.css"), wide=True)
