"""Mistakes that a user can mend."""

import sys
from pathlib import Path

_LONGEST_WINDOWS_FOLDER = 247


class UserError(Exception):
    """Shown as one message with no traceback, so the text must say what to do."""


def explained(error: Exception) -> str:
    """A failure of the disk, with what to do about it."""
    if isinstance(error, UserError) or str(error).endswith("."):  # ours, which say so already
        return str(error)
    file = getattr(error, "filename2", None) or getattr(error, "filename", None) or ""
    if sys.platform == "win32" and len(str(Path(str(file)).absolute())) > _LONGEST_WINDOWS_FOLDER:
        return f"{error}. The path is too long for Windows: use a folder with a shorter one."
    return f"{error}. Check the path, its permissions and the free space on the disk."


def require_known_format(what: str, found: int, known: int) -> None:
    if found > known:
        raise UserError(
            f"{what} has format version {found}, and this release reads up to {known}. "
            "Upgrade napari-ultraseminet to open it."
        )
