"""A notebook without the browser: cells and widgets in a real IPython shell."""

import ipywidgets
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from runtwice.course.lab import WIDGET


class Notebook:
    def __init__(self):
        self.shell = InteractiveShell.instance()
        self.shell.reset()
        self.run("%reload_ext runtwice\nfrom runtwice.notebook import draw, explore, jobs")

    def run(self, cell):
        with capture_output() as self.output:
            result = self.shell.run_cell(cell)
        views = (output.data[WIDGET] for output in self.output.outputs if WIDGET in output.data)
        live = ipywidgets.widgets.widget._instances  # a progress bar has been closed by now
        self.shown = [live[view["model_id"]] for view in views if view["model_id"] in live]
        result.raise_error()
        return result.result

    @property
    def widgets(self):
        found = list(self.shown)
        for widget in found:
            found += getattr(widget, "children", ())
        return found

    def rows(self, sql):
        return list(self.run(f"%%sql\n{sql}"))

    def click(self, label):
        (button,) = [w for w in self.widgets if label in getattr(w, "description", "")]
        # Called directly, because ipywidgets would swallow an error.
        for callback in button._click_handlers.callbacks:
            callback(button)

    def control(self, kind):
        return next(widget for widget in self.widgets if isinstance(widget, kind))

    @property
    def html(self):
        return "".join(w.value for w in self.widgets if isinstance(w, ipywidgets.HTML))
