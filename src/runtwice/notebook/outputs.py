"""What a cell can put out: a widget that also has a static form, and an error with no traceback."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import ipywidgets
from IPython.display import display
from markupsafe import Markup

from runtwice.course.material import WIDGET
from runtwice.plumbing.errors import CheckerError, InputError, LoadError
from runtwice.views.markup import STYLE, page


class CellError(Exception):
    """Fails the cell, so that Run All stops and tests notice, but shows only its message."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


@contextmanager
def plain_errors(cell: str = "") -> Iterator[None]:
    try:
        yield
    except LoadError as error:
        raise CellError(error.explain(cell)) from None
    except (InputError, CheckerError, duckdb.Error) as error:
        raise CellError(str(error)) from None


def _static(html: Markup, text: str) -> dict[str, str]:
    return {"text/html": str(STYLE + page(html)), "text/plain": text}


def show(html: Markup, text: str) -> None:
    display(_static(html, text), raw=True)


def show_widget(children: Sequence[Any], html: Markup, text: str) -> None:
    """Viewers with no kernel, such as GitHub and nbval, get `html` or `text` instead."""
    style = ipywidgets.HTML(STYLE, layout={"display": "none"})
    box = ipywidgets.VBox([style, *children], layout={"max_width": "100%"})
    display(box._repr_mimebundle_() | _static(html, text), raw=True)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """It appears when it is first told how far things have got, and goes at the end."""
    bars: list[Any] = []

    def update(done: int, total: int) -> None:
        if not bars:
            style = {"description_width": "initial"}
            bars.append(ipywidgets.IntProgress(style=style, layout={"width": "28em"}))
            display({WIDGET: bars[0]._repr_mimebundle_()[WIDGET]}, raw=True)
        bars[0].max, bars[0].value = max(total, 1), done
        bars[0].description = f"{label}: {done} of {total}" if total > 1 else label

    try:
        yield update
    finally:
        for bar in bars:
            bar.close()


class Area(ipywidgets.HTML):  # type: ignore[misc]
    """A part of a widget that is redrawn."""

    def draw(self, *children: object) -> None:
        self.value = str(page(*children))
        self.layout.display = None if children else "none"


def area(*children: object) -> Area:
    widget = Area()
    widget.draw(*children)
    return widget


def button(label: str, action: Callable[[], None]) -> Any:
    widget = ipywidgets.Button(description=label, layout={"width": "auto", "min_width": "4em"})
    widget.on_click(lambda _: action())
    return widget


def row(*children: Any, gap: int = 2) -> Any:
    return ipywidgets.HBox(children, layout={"flex_flow": "row wrap", "grid_gap": f"0 {gap}px"})
