"""Open a copy of the course in JupyterLab: on loopback, with a token, and off the network."""

import os
import webbrowser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import nbformat
from jupyter_server.serverapp import list_running_servers
from jupyterlab.labapp import LabApp
from nbformat.sign import NotebookNotary

from runtwice.course import material
from runtwice.course.material import WIDGET


def keep_static_forms(notebook: Any) -> None:
    """A saved widget is dead when it is reopened, and would hide the static form beside it."""
    for cell in notebook.get("cells", ()):
        for output in cell.get("outputs", ()):
            if "text/html" in output.get("data", ()):
                output["data"].pop(WIDGET, None)
        if "outputs" in cell:  # a progress bar has no other form
            cell["outputs"] = [o for o in cell["outputs"] if list(o.get("data", ())) != [WIDGET]]


def _before_save(model: dict[str, Any], **_: Any) -> None:
    if model.get("type") == "notebook" and model.get("content"):
        keep_static_forms(model["content"])


def trust(paths: Iterable[Path]) -> None:
    """Sign the course's own notebooks, or JupyterLab strips the styling from their outputs."""
    with NotebookNotary() as notary:
        for path in paths:
            notary.sign(nbformat.read(path, as_version=4))


def launch(folder: Path, page: Path, port: int | None, *, browser: bool) -> None:
    # A second server on the same files would let one tab save over another's work.
    for server in list_running_servers():
        if Path(server["root_dir"]) == folder.resolve():
            address = f"{server['url']}lab?token={server['token']}"
            print(f"JupyterLab is already running on this copy: {address}")
            if browser:
                webbrowser.open(address)
            return
    print("Starting JupyterLab. Press Ctrl-C twice here to stop it.", flush=True)
    trust(material.MATERIAL / path for path in material.files() if path.suffix == ".ipynb")
    os.chdir(folder)
    LabApp.launch_instance(  # type: ignore[no-untyped-call]
        [
            "--ip=127.0.0.1",
            f"--ServerApp.root_dir={Path.cwd()}",
            f"--LabApp.default_url=/lab/tree/{page.as_posix()}",
            # Containers often have no other user, and the token still guards the server.
            "--allow-root",
            "--MappingKernelManager.transport_encryption=auto",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
            f"--ContentsManager.pre_save_hook={__name__}._before_save",
            "--log-level=WARN",  # so that the address is not buried
            "--LabApp.log_level=WARN",
            *[f"--port={port}"] * bool(port),
            *["--no-browser"] * (not browser),
        ]
    )
