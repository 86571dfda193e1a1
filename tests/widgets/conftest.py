import napari
import numpy as np
import pytest
from qtpy.QtCore import QEvent, QPointF, Qt
from qtpy.QtGui import QMouseEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QOpenGLWidget

from napari_ultraseminet.widgets.window import PLUGIN, show_docks

LEFT, RIGHT, NO_BUTTON = (
    Qt.MouseButton.LeftButton,
    Qt.MouseButton.RightButton,
    Qt.MouseButton.NoButton,
)


class Hand:
    """Real mouse and key events on a window's canvas."""

    def __init__(self, qtbot, viewer, window):
        self.qtbot, self.viewer, self.window = qtbot, viewer, window
        canvases = [c for c in window.findChildren(QOpenGLWidget) if c.isVisible()]
        self.canvas = max(canvases, key=lambda canvas: canvas.width() * canvas.height())

    def press(self, key, modifiers=Qt.KeyboardModifier.NoModifier):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        self.canvas.setFocus()
        self.qtbot.wait(5)
        QTest.keyClick(self.canvas, getattr(Qt.Key, f"Key_{key}"), modifiers)

    def undo(self):
        self.press("Z", Qt.KeyboardModifier.ControlModifier)

    def drag(self, *points, release=True):
        """Through world (x, y) points."""
        self.qtbot.wait(30)  # for the view to settle
        self._send(QEvent.Type.MouseButtonPress, points[0], LEFT, LEFT)
        for point in points[1:]:
            self.qtbot.wait(30)  # napari throttles moves
            self._send(QEvent.Type.MouseMove, point, NO_BUTTON, LEFT)
        if release:
            self.release(points[-1])

    def release(self, point):
        self.qtbot.wait(30)
        self._send(QEvent.Type.MouseButtonRelease, point, LEFT, NO_BUTTON)

    def right_click(self, point):
        self._send(QEvent.Type.MouseButtonPress, point, RIGHT, RIGHT)
        self._send(QEvent.Type.MouseButtonRelease, point, RIGHT, NO_BUTTON)

    def hover(self, point):
        for _ in range(2):
            self._send(QEvent.Type.MouseMove, point, NO_BUTTON, NO_BUTTON)
            self.qtbot.wait(60)

    def _send(self, kind, point, button, held):
        camera = self.viewer.scene.camera
        middle = np.array([self.canvas.width(), self.canvas.height()]) / 2
        place = QPointF(*(middle + (np.array(point) - camera.center[:0:-1]) * camera.zoom).round())
        event = QMouseEvent(kind, place, place, button, held, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(self.canvas, event)


class App(Hand):
    """A napari window with the docks."""

    def __init__(self, qtbot, path):
        viewer = napari.Viewer()
        self.dock = show_docks(viewer, path)
        self.train = viewer.window.dock_widgets[f"Train ({PLUGIN})"]
        self.worklist = viewer.window.dock_widgets[f"Worklist ({PLUGIN})"]
        self.studies = viewer.window.dock_widgets[f"Studies ({PLUGIN})"]
        self.requests = viewer.window.dock_widgets[f"Requests ({PLUGIN})"]
        self.session = self.dock.session
        self.dock.window().resize(1366, 740)
        qtbot.waitUntil(lambda: self.worklist.in_front)
        qtbot.wait(1)  # for the tabs to be put in order
        super().__init__(qtbot, viewer, self.dock.window())
        self.closed = False

    def press(self, key, *modifiers):
        if key == "Return":  # a person looks first
            self.wait(lambda: not self.dock.label_view.unseen.isActive())
        super().press(key, *modifiers)

    def click(self, button):
        assert button.isEnabled()
        QTest.mouseClick(button, LEFT)

    def choose(self, combo, text):
        combo.setCurrentIndex(combo.findText(text))
        combo.activated.emit(combo.currentIndex())

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=90_000)

    def wait_for_prediction(self):
        self.wait(lambda: self.session.models.prediction or self.session.models.problem)
        assert self.session.models.prediction, self.session.models.problem

    def start_training(self):
        self.train.come_forward()
        self.wait(self.train.start.isEnabled)
        self.click(self.train.start)
        self.wait(lambda: not self.train.planning.running)

    def layer(self, name):
        return self.viewer.layers[name]

    @property
    def message(self):
        return self.dock.project_bar.message.toPlainText()

    def close(self):
        if not self.closed:
            self.closed = True
            self.viewer.close()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.qtbot.waitUntil(lambda: self.session.closed)


@pytest.fixture
def hand(qtbot):
    return lambda viewer, window: Hand(qtbot, viewer, window)


@pytest.fixture
def launch(qtbot):
    apps = []

    def launch(path=None):
        apps.append(App(qtbot, path))
        return apps[-1]

    yield launch
    for app in apps:
        app.close()


@pytest.fixture
def app(launch, project):
    """On the first unlabelled frame, whose ID is 6."""
    app = launch(project.folder)
    app.session.go(5)
    app.wait_for_prediction()
    return app
