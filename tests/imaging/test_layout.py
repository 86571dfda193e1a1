import pytest

from napari_ultraseminet.imaging.layout import list_sources
from napari_ultraseminet.imaging.names import suits_windows

LAYOUTS = {
    "suffixes": {"a.png": ["a_mask.png", "a_mask_1.png"], "a_1.png": [], "b.jpg": ["b_mask.png"]},
    "HC18": {
        "training_set/0_HC.png": ["training_set/0_HC_Annotation.png"],
        "test_set/0_HC.png": [],
    },
    "twins": {"images/x/a.jpg": ["masks/x/a.png"], "images/y/a.jpg": ["masks/y/a_mask.png"]},
    "any twin": {"us/a.png": ["Labels/a.png"]},
    "masks inside": {"a.png": ["masks/a.png"]},
    "TN3K": {
        "trainval-image/0000.jpg": ["trainval-mask/0000.jpg"],
        "test-image/0000.jpg": ["test-mask/0000.jpg"],
    },
    "nnU-Net": {"imagesTr/a_001_0000.png": ["labelsTr/a_001.png"], "imagesTs/a_001_0000.png": []},
    "a misleading folder": {"with_masks/a.png": ["with_masks/a_mask.png"], "few_labels/b.png": []},
}


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_masks_find_their_frames(tmp_path, layout):
    for frame, masks in LAYOUTS[layout].items():
        touch(tmp_path, frame, *masks)
    touch(tmp_path, "._a.png", "__MACOSX/a.png")
    listing = list_sources([tmp_path])
    found = {e.name: [m.relative_to(tmp_path).as_posix() for m in e.masks] for e in listing.frames}
    assert found == LAYOUTS[layout]
    assert not listing.lone_masks


def test_twin_folders_may_be_two_sources(tmp_path):
    touch(tmp_path, "images/a.png", "masks/a.png", "masks/b.png")
    listing = list_sources([tmp_path / "images", tmp_path / "masks"])
    assert [(e.name, e.masks) for e in listing.frames] == [("a.png", [tmp_path / "masks/a.png"])]
    assert [entry.name for entry in listing.lone_masks] == ["b.png"]


def test_a_mask_that_fits_two_frames_labels_neither(tmp_path):
    touch(tmp_path, "a.png", "a.jpg", "a_mask.png")
    listing = list_sources([tmp_path])
    assert [entry.masks for entry in listing.frames] == [[], []]
    assert len(listing.lone_masks) == 1


def test_names_that_windows_refuses():
    assert not any(map(suits_windows, ["a/aux.png", "10:30.png", "a./b.png", "a\\b.png", "CON"]))
    assert all(map(suits_windows, ["masks/(2)/control.png", "a/1.2.840 b.png"]))
