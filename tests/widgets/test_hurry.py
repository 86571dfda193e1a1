"""What is saved and shown when a person is quicker than the window, or a job ends under them."""

import numpy as np
import pytest
from napari.layers._layer_actions import _duplicate_layer

from napari_ultraseminet.active.rounds import request_frames
from napari_ultraseminet.project.annotations import history
from napari_ultraseminet.project.frames import list_frames
from napari_ultraseminet.project.requests import Wish, file_requests


@pytest.fixture
def app(launch, project):
    app = launch(project.folder)
    app.session.go(5)
    app.wait_for_prediction()
    return app


def test_enter_saves_no_contour_that_has_only_just_appeared(app, project):
    app.session.go(6)
    app.wait_for_prediction()
    app.session.go(5)
    app.dock.label_view.done.click()
    assert history(project, 6) == []
    assert "look at the contour" in app.message
    app.press("Return")
    assert len(history(project, 6)) == 1


def test_the_end_of_scoring_leaves_the_frame_in_hand(app):
    app.click(app.worklist.by_uncertainty)
    assert app.worklist.scorer.busy
    app.session.go(3)
    sheet = app.session.sheet
    app.wait(lambda: not app.worklist.scorer.busy)
    assert app.session.sheet is sheet
    assert app.session.ids[app.session.position] == sheet.frame.id
    assert sorted(app.session.ids) == list(range(1, 11))


def test_history_closes_when_its_frame_goes(app):
    app.session.go(0)
    app.press("H")
    dialog = app.dock.label_view.dialog
    assert dialog.isVisible()
    app.session.go(1)
    assert not dialog.isVisible()


def test_a_draft_does_not_follow_a_name_into_a_second_opinion(app, project):
    app.session.go(0)
    app.session.set_author("first")
    assert request_frames(project, [app.session.sheet.frame], "first", None).requests[0].is_blind
    app.session.reload()
    app.press("E")
    app.drag((20, 20), (100, 20))
    assert app.session.sheet.draft
    app.session.set_author("second")
    assert app.session.sheet.label is None


def test_a_blind_frames_thumbnail_has_no_verdict(app, project):
    app.click(app.worklist.by_uncertainty)
    app.wait(lambda: not app.worklist.scorer.busy)
    frame, listed = list_frames(project)[5], app.worklist.frames
    index = listed.index(app.session.ids.index(frame.id))
    before = listed.data(index)
    file_requests(project, [Wish(frame.id, "validation", "")], "someone")
    assert (listed.data(index), before != "to do") == ("to do", True)


def test_no_image_of_the_users_passes_for_the_next_frame(app):
    app.viewer.layers.selection.active = app.layer("Frame")
    _duplicate_layer(app.viewer.layers)
    app.viewer.add_image(np.zeros((50, 50)), name="mine")
    app.session.go(6)
    assert not (app.layer("Frame copy").visible or app.layer("mine").visible)
    assert np.array_equal(app.layer("Frame").data, app.session.pixels)
