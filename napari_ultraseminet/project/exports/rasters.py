"""PNG masks, COCO and nnU-Net."""

import json
from collections import defaultdict
from itertools import chain

import numpy as np
from PIL import Image

from napari_ultraseminet.geometry.contour import regions, window
from napari_ultraseminet.geometry.label import Label
from napari_ultraseminet.imaging.arrays import Mask, Pixels
from napari_ultraseminet.imaging.parallel import streamed
from napari_ultraseminet.imaging.png import mask_png, picture_png
from napari_ultraseminet.imaging.sheets import Row, save_csv
from napari_ultraseminet.project.exports.job import Job, case_name, png_name, pseudonym_of
from napari_ultraseminet.project.frames import Frame


def write_masks(job: Job) -> None:
    """Named as `predict` names its own, so `evaluate` and `import` pair them."""
    encoded = streamed(mask_png, (made.label.mask for _, made in job.labelled()))
    for frame, png in zip(job.frames, encoded, strict=True):
        job.new_file(f"masks/{png_name(frame)}").write_bytes(png)


def write_coco(job: Job) -> None:
    """One annotation for each connected region. A frame with no target has none."""

    def write(frame: Frame, label: Label, pixels: Pixels) -> list[dict]:
        job.new_file(f"images/{case_name(frame)}.png").write_bytes(picture_png(pixels))
        return [_coco_region(frame, region) for region in regions(label.mask)]

    found = chain.from_iterable(job.each_picture(write))
    annotations = [{"id": number} | region for number, region in enumerate(found, start=1)]
    images = [
        {"id": frame.id, "file_name": f"{case_name(frame)}.png"}
        | {"width": frame.size[1], "height": frame.size[0], "split": frame.split}
        for frame in job.frames
    ]
    categories = [{"id": 1, "name": job.project.target.name}]
    content = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    job.new_file("annotations.json").write_text(json.dumps(content))


def write_nnunet(job: Job) -> None:
    """nnU-Net v2's raw 2-D layout. The reserve goes to `imagesTs`."""

    def write(frame: Frame, label: Label, pixels: Pixels) -> Row:
        case, part = case_name(frame), "Ts" if frame.split == "test" else "Tr"
        grey = pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))
        job.new_file(image := f"images{part}/{case}_0000.png").write_bytes(picture_png(grey))
        job.new_file(f"labels{part}/{case}.png").write_bytes(mask_png(label.mask, inside=1))
        x, y = frame.scale_for(label).spacing_mm or (None, None)
        return {"file": image, "split": frame.split, "mm_per_px_x": x, "mm_per_px_y": y}

    cases, rows = defaultdict(list), []
    for frame, row in zip(job.frames, job.each_picture(write), strict=True):
        cases[frame.split].append(case_name(frame))
        rows.append({**row, "subject": pseudonym_of(job.project, frame)})
    description = {
        "channel_names": {"0": "ultrasound"},
        "labels": {"background": 0, job.project.target.noun: 1},
        "numTraining": len(cases["train"]) + len(cases["val"]),
        "file_ending": ".png",
    }
    job.new_file("dataset.json").write_text(json.dumps(description, indent=2))
    if cases["val"]:  # nnU-Net's own folds would split a subject's frames
        folds = [{"train": cases["train"], "val": cases["val"]}]
        job.new_file("splits_final.json").write_text(json.dumps(folds))
    columns = ("file", "subject", "split", "mm_per_px_x", "mm_per_px_y")
    save_csv(job.new_file("cases.csv"), columns, rows)


def _coco_region(frame: Frame, region: Mask) -> dict:
    rows, columns = window(region, margin=0)
    box = (columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
    return {
        "image_id": frame.id,
        "category_id": 1,
        "iscrowd": 0,
        "area": int(np.count_nonzero(region)),
        "bbox": list(map(int, box)),
        "segmentation": {"size": frame.size, "counts": _run_lengths(region)},
    }


def _run_lengths(mask: Mask) -> list[int]:
    """Down the columns, starting with background."""
    flat = mask.ravel(order="F")
    changes = np.flatnonzero(np.diff(flat, prepend=False))
    return np.diff(changes, prepend=0, append=flat.size).tolist()
