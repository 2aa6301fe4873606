"""Run It Twice: a course on data pipelines that stay right when they are rerun."""

from typing import Any


def load_ipython_extension(shell: Any) -> None:
    """What `%reload_ext runtwice` calls."""
    # Imported here so that the command line and the worker never pay for IPython.
    from runtwice.notebook.magics import set_up

    set_up(shell)
