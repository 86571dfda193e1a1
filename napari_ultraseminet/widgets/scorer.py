"""Scoring frames in the background. A new request calls off the one before."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future

from qtpy.QtCore import QObject, Signal

from napari_ultraseminet.imaging.parallel import Progress
from napari_ultraseminet.inference.model_file import ModelFile
from napari_ultraseminet.inference.scoring import score_frames
from napari_ultraseminet.project.scores import unscored
from napari_ultraseminet.project.store import Project
from napari_ultraseminet.widgets.background import Latest
from napari_ultraseminet.widgets.jobs import on_project
from napari_ultraseminet.widgets.session import Session


class Scorer(QObject):
    progressed = Signal(int, int)
    finished = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self._latest = Latest(session.jobs.thread_for(self), self.progressed.emit)

    @property
    def busy(self) -> bool:
        return self._latest.busy

    def cancel(self) -> None:
        """What has been scored so far is kept."""
        self._latest.cancel()

    def score(self, choose: Callable[[Project], Sequence[int]]) -> None:
        session, models = self.session, self.session.models
        path, known_id = models.path, models.id

        def job(project: Project, progress: Progress) -> str:
            assert path
            model_id = known_id or ModelFile.read(path).id
            if waiting := unscored(project, model_id, choose(project)):
                score_frames(project.folder, path, waiting, models.client, progress)
            return model_id

        def finish(done: Future[str]) -> None:
            with session.reporting():
                if (model_id := done.result()) and models.path == path:
                    models.id = model_id
            self.finished.emit()

        self.cancel()
        if session.project and path:
            self._latest.run(on_project(session.project, job), finish)
