"""`%%predict`: a question whose right answer comes from running the cell's SQL."""

import shlex
from functools import partial

from markupsafe import Markup

from runtwice.notebook.outputs import area, button, row, show_widget
from runtwice.notebook.warehouse import Snapshot, results
from runtwice.plumbing.diff import spell
from runtwice.plumbing.errors import InputError, LoadError
from runtwice.plumbing.script import Script
from runtwice.views.markup import note, tag

ERROR = "an error"


def predict(line: str, script: Script) -> None:
    try:
        question, *choices = shlex.split(line)
    except ValueError:
        raise InputError('Write: %%predict "The question?" CHOICE CHOICE...') from None
    truth, detail = _outcome(script, may_fail=ERROR in choices)
    if truth not in choices:  # the learner has changed the warehouse; what runs is what is right
        choices.append(truth)
    answer = Markup("Running it gives {}.").format(tag("b", truth)) + (f" {detail}" * bool(detail))
    reveal = area()

    def choose(choice: str) -> None:
        for widget in buttons:
            widget.disabled = True
        verdict, kind = ("✓ Right. ", "good") if choice == truth else (f"✗ Not {choice}. ", "bad")
        reveal.draw(note(tag("b", verdict), answer, kind=kind))

    buttons = [button(choice, partial(choose, choice)) for choice in choices]
    asked = note(tag("b", "Predict: "), question)
    static = (
        asked + tag("p", " · ".join(choices)) + tag("details", tag("summary", "Answer"), answer)
    )
    show_widget([area(asked), row(*buttons), reveal], static, f"{question} ({' / '.join(choices)})")


def _outcome(script: Script, may_fail: bool) -> tuple[str, str]:
    """The one value that the SQL returns, on a copy of the warehouse."""
    with Snapshot().open() as database:
        try:
            done = list(results(database, script))
        except LoadError as error:
            if not may_fail:
                raise
            return ERROR, error.message
    if not done or len(done[-1].rows) != 1 or len(done[-1].columns) != 1:
        raise InputError("The SQL of a prediction must end with a query that returns one value.")
    return spell(done[-1].rows[0][0]), ""
