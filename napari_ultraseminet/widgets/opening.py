"""Bringing a project, a folder or a file into a session."""

from pathlib import Path

from napari_ultraseminet.project.opened import import_opened, project_for
from napari_ultraseminet.project.store import Project
from napari_ultraseminet.project.summary import ImportSummary
from napari_ultraseminet.widgets.background import Job
from napari_ultraseminet.widgets.session import Session


def open_path(session: Session, path: Path) -> None:
    """A project; or a folder or a file, which gets a project of its own."""
    session.models.client.start()
    if Project.exists(path):
        with session.reporting():
            session.show_project(path)
    else:
        _open_scans(session, path)


def import_into(session: Session, folder: Path, job: Job) -> None:
    def show(summary: ImportSummary) -> None:
        session.show_project(folder, summary.frame_ids[0])
        session.told.emit(summary.text(), False)

    session.jobs.run(job, show)


def _open_scans(session: Session, path: Path) -> None:
    """The first frame shows at once; the rest join it without disturbing any work on it."""
    folder = project_for(path)

    def show_first(summary: ImportSummary) -> None:
        session.show_project(folder, summary.frame_ids[0])
        session.jobs.run(lambda progress: import_opened(path, progress), show_rest)

    def show_rest(summary: ImportSummary) -> None:
        if session.project and session.sheet and session.project.folder == folder.absolute():
            session.list_newcomers()
            session.told.emit("\n".join(summary.remarks()), False)

    session.jobs.run(lambda _: import_opened(path, first_only=True), show_first)
