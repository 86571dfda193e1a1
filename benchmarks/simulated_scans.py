"""A large folder of simulated scans: python benchmarks/simulated_scans.py NEW_FOLDER FRAMES

Each frame is one of 500 simulated heads, turned, zoomed, moved and speckled in a way of its own.
A subject has five frames, one frame in ten has a mask, and `table.csv` gives subjects and scales.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from napari_ultraseminet.geometry.label import Label
from napari_ultraseminet.geometry.simulation import simulate_head
from napari_ultraseminet.imaging.sheets import Row, save_csv

SIZE = (120, 160)
HEADS, FRAMES_A_SUBJECT, FRAMES_A_MASK, FRAMES_A_FOLDER = 500, 5, 10, 1000


@cache
def _head(seed: int) -> tuple[Image.Image, Image.Image, float]:
    head = simulate_head(seed, SIZE)
    mask = Label(SIZE, head.ellipse).mask
    return Image.fromarray(head.pixels), Image.fromarray(mask), head.mm_per_px


def _write_frame(folder: Path, number: int) -> Row:
    rng, subject = np.random.default_rng(number), number // FRAMES_A_SUBJECT
    picture, mask, mm_per_px = _head(subject % HEADS)
    shrink, angle = rng.uniform(1.05, 1.5), rng.uniform(-0.4, 0.4)
    turn = shrink * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    centre = np.array(picture.size) / 2
    matrix = tuple(np.c_[turn, centre - turn @ (centre + rng.uniform(-8, 8, 2))].flat)
    moved = picture.transform(picture.size, Image.Transform.AFFINE, matrix, Image.BILINEAR)
    pixels = np.asarray(moved) * (0.75 + 0.25 * rng.random(SIZE, np.float32))

    path = folder / f"{number // FRAMES_A_FOLDER:03}" / f"simulated-{number:06}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(path, compress_level=1)
    if number % FRAMES_A_MASK == 0:
        outline = mask.transform(mask.size, Image.Transform.AFFINE, matrix)
        outline.save(path.with_stem(f"{path.stem}_mask"))
    name = path.relative_to(folder).as_posix()
    return {"file": name, "subject": f"S{subject:05}", "mm_per_px": mm_per_px * shrink}


def write_scans(folder: Path, frames: int) -> Path:
    """Returns the table, which is written last. A folder that has one is left as it is."""
    table = folder / "table.csv"
    if not table.exists():
        rows = [_write_frame(folder, number) for number in range(frames)]
        save_csv(table, list(rows[0]), rows)
    return table


if __name__ == "__main__":
    write_scans(Path(sys.argv[1]), int(sys.argv[2]))
