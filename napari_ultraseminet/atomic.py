"""Files and folders that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from napari_ultraseminet.disk import is_vacant, move, remove, settle_folder
from napari_ultraseminet.errors import UserError

_PARTIAL = ".{}.partial"


@contextmanager
def partial_file(folder: Path) -> Iterator[Path]:
    """A hidden name, cleared afterwards. It is short, as Windows limits a path's length."""
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / _PARTIAL.format(secrets.token_hex(6))
    try:
        yield partial
    finally:
        with suppress(OSError):
            remove(partial)


def clear_partials(folder: Path) -> None:
    """What a killed process left. Nobody else may be writing there."""
    for partial in folder.glob(_PARTIAL.format("*")):
        with suppress(OSError):
            remove(partial)


@contextmanager
def atomic_write(path: Path, lasting: bool = False) -> Iterator[BinaryIO]:
    """A power cut may bring back the old file, unless `lasting`, which takes longer."""
    with partial_file(path.parent) as partial:
        with partial.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        move(partial, path)
    if lasting:
        settle_folder(path.parent)


def require_writable(folder: Path) -> None:
    # Not with tempfile, which on Windows tries a forbidden folder two billion times.
    with partial_file(folder) as partial:
        partial.touch()


def require_empty(path: Path) -> None:
    if not is_vacant(path):
        raise UserError(f"{path} is not empty. Name a new or empty folder; nothing is overwritten.")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, whose content appears at `path` only if nothing goes wrong."""
    require_empty(path)
    existed = path.exists()
    with partial_file(path if existed else path.parent) as partial:
        partial.mkdir()
        try:
            yield partial
            if existed:
                for item in list(partial.iterdir()):
                    move(item, path / item.name)
            else:
                move(partial, path)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
