"""Bubblewrap: a process that sees Python and one empty folder, and has no network."""

import shutil
import site
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

DISK_MB = 512

_PACKAGE = Path(__file__).resolve().parents[2]
_SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/sys/fs/cgroup", "/sys/devices/system/cpu"]
_SYSTEM += ["/etc/ld.so.cache", "/etc/alternatives", "/etc/hosts"]


def prefix(folder: Path, hidden: Sequence[Path] = ()) -> list[str]:
    """The words to put before a command. `hidden` is for what may lie inside Python's folders."""
    own = [sys.prefix, sys.base_prefix, _PACKAGE, *[site.USER_SITE] * bool(site.ENABLE_USER_SITE)]
    shown = [Path(str(path)) for path in (*_SYSTEM, *own)]
    words = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    words += ["--proc", "/proc", "--dev", "/dev"]
    for place in ("/dev/shm", str(folder)):
        words += ["--size", str(DISK_MB * 2**20), "--tmpfs", place]
    for path in shown:
        words += ["--ro-bind-try", str(path), str(path)]
    for secret in (path.resolve() for path in hidden if path.exists()):
        for path in (path for path in shown if secret.is_relative_to(path.resolve())):
            place = str(path / secret.relative_to(path.resolve()))
            empty = (
                ["--tmpfs", place, "--remount-ro"]
                if secret.is_dir()
                else ["--ro-bind", "/dev/null"]
            )
            words += [*empty, place]
    return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(folder)]


@cache
def trouble() -> str:
    """Why there is no sandbox here, found by trying it. Empty if it works."""
    if sys.platform != "linux":
        return "it needs Linux"
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    command = [*prefix(Path("/probe")), sys.executable, "-c", "import duckdb"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return f"bubblewrap does not work ({done.stderr.strip()[-200:]})" if done.returncode else ""
