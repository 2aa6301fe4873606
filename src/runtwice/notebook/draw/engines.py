"""A map of what each engine does with duplicates."""

from runtwice.notebook.draw.figures import BLUE, GREY, RED, new_figure, show_figure
from runtwice.notebook.engines import MODELS, outcomes, tables_in
from runtwice.notebook.outputs import plain_errors
from runtwice.notebook.warehouse import current
from runtwice.plumbing.dialects.compare import Case, Outcome


def duplicates(statements: dict[str, str]) -> None:
    """A line for each named statement, and a column for each engine that has MERGE."""
    with plain_errors(), current().database.cursor() as connection:
        cases = [Case(sql, tables_in(connection, sql)) for sql in statements.values()]
        grid = [outcomes(case, ["duckdb", "postgres", *MODELS]) for case in cases]
    figure, (axes,) = new_figure(0.9 + 0.45 * len(grid))
    for y, line in enumerate(grid):
        for x, (words, colour) in enumerate(map(_verdict, line)):
            axes.fill_between(
                [x - 0.47, x + 0.47], y - 0.43, y + 0.43, color=colour, alpha=0.14, lw=0
            )
            axes.text(
                x, y, words, ha="center", va="center", color=colour, fontsize=9, weight="bold"
            )
    heads = [f"{o.engine}\n({'real' if o.is_real else 'model'})" for o in grid[0]]
    axes.set_xticks(range(len(heads)), [head.replace(" with ", " with\n") for head in heads])
    axes.set_yticks(range(len(grid)), list(statements))
    axes.set(xlim=(-0.5, len(heads) - 0.5), ylim=(len(grid) - 0.5, -0.5))
    axes.tick_params(bottom=False, labelbottom=False, labeltop=True)
    axes.spines["bottom"].set_visible(False)
    lines = (
        f"{name}: {', '.join(f'{o.engine}: {_verdict(o)[0]}' for o in line)}."
        for name, line in zip(statements, grid, strict=True)
    )
    show_figure(figure, " ".join(lines))


def _verdict(outcome: Outcome) -> tuple[str, str]:
    if outcome.error:
        return ("unsettled", GREY) if outcome.tables else ("error", BLUE)
    if len(outcome.tables) != 1:
        return "picks one", RED
    keys = [row[0] for row in outcome.tables[0]]
    return ("keeps both", RED) if len(set(keys)) < len(keys) else ("works", "#15803d")
