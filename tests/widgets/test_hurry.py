"""What is saved and shown when a person is quicker than the window, or a job ends under them."""

import numpy as np
import pytest
from napari.components import ViewerModel
from napari.layers._layer_actions import _duplicate_layer
from support import save

from napari_ultraseminet.active.rounds import Filed, request_frames
from napari_ultraseminet.project.annotations import history
from napari_ultraseminet.project.frames import list_frames
from napari_ultraseminet.project.importer import import_frames
from napari_ultraseminet.project.requests import Wish, file_requests
from napari_ultraseminet.project.worklist import Query, Show, worklist
from napari_ultraseminet.widgets.layers import OwnLayer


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


def test_a_blind_frames_thumbnail_has_no_verdict(app, project, tmp_path):
    save(tmp_path / "blank.png", np.zeros((40, 40), np.uint8))
    (tmp_path / "t.csv").write_text("file,split\nblank.png,train")
    import_frames(project.folder, [tmp_path / "blank.png"], [tmp_path / "t.csv"])
    app.choose(app.worklist.filter, Show.NO_TARGET.value)
    app.wait(lambda: app.session.query.show is Show.NO_TARGET)
    frame, listed = list_frames(project)[-1], app.worklist.frames
    index = listed.index(app.session.ids.index(frame.id))
    before = listed.data(index)
    file_requests(project, [Wish(frame.id, "validation", "")], "someone")
    assert (listed.data(index), before != "to do") == ("to do", True)
    assert frame.id not in worklist(project, Query(Show.NO_TARGET), "", app.session.models.id)


def test_no_image_of_the_users_passes_for_the_next_frame(app):
    app.viewer.layers.selection.active = app.layer("Frame")
    _duplicate_layer(app.viewer.layers)
    app.viewer.add_image(np.zeros((50, 50)), name="mine")
    app.session.go(6)
    assert not (app.layer("Frame copy").visible or app.layer("mine").visible)
    assert np.array_equal(app.layer("Frame").data, app.session.pixels)


def test_a_frame_of_another_size_after_a_blank_gives_the_world_its_extent():
    viewer = ViewerModel()
    layer = OwnLayer(viewer, "Frame")
    for size in ((320, 320), (540, 800), (100, 120)):
        layer.show(np.zeros(size, np.uint8))
        assert tuple(viewer.layers.extent.world[1] + 1) == size
        layer.show(None)


def test_the_frame_on_screen_turns_blind_when_it_is_requested_of_another(app, project):
    app.requests.come_forward()
    filed = file_requests(project, [Wish(6, "validation", "")], "someone", person="another")
    assert app.dock.model_view.in_view
    app.requests._filed(Filed(filed, ""))
    app.press("1")
    assert app.session.sheet.blinded
    assert app.dock.model_view.in_view is None
