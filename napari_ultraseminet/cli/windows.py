"""Commands that open napari."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from napari_ultraseminet.errors import UserError


def demo() -> None:
    """Open napari on a ready project of simulated frames."""
    from napari_ultraseminet.project.demo import demo_project

    require_display()
    open_(demo_project())


def open_(
    path: Annotated[
        Path | None, typer.Argument(help="A project, a folder, a file or a pack.")
    ] = None,
) -> None:
    """Open napari on a project, a folder of scans or one file; or a reader's pack."""
    from napari_ultraseminet.project.packs import is_for_reading

    if path and not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    if path and is_for_reading(path):
        return read_pack(path)
    require_display()

    from napari_ultraseminet.widgets.window import run_napari

    return run_napari(path)


def read_pack(path: Path, deliver: Callable[[Any], str] | None = None) -> None:
    from napari_ultraseminet.project.packs import Pack

    pack = Pack.read(path)  # a bad file is named before anything slow is loaded
    require_display()

    from napari_ultraseminet.widgets.reading.window import run_reading

    run_reading(pack, deliver)


def require_display() -> None:
    """Without one, Qt aborts the process."""
    shown = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if sys.platform == "linux" and not shown:
        raise UserError("There is no display to open napari on. Run this on a desktop.")
