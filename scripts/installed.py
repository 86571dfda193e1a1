"""What scripts/check-install asks of an installed copy: python installed.py EXTRA FOLDER"""

import csv
import subprocess
import sys
import time
from pathlib import Path

import napari
import qtpy
from PIL import Image
from qtpy.QtTest import QTest

import napari_ultraseminet
from napari_ultraseminet.cli.app import app
from napari_ultraseminet.geometry.simulation import simulate_head

extra, folder = sys.argv[1], Path(sys.argv[2])
assert Path(napari_ultraseminet.__file__).is_relative_to(sys.prefix), (
    "This is not the installed copy"
)
assert extra == qtpy.API, f"qtpy chose {qtpy.API}"

listing = subprocess.check_output(["napari", "--plugin-info"], text=True)
assert "napari-ultraseminet" in listing, listing
subprocess.run(["ultraseminet", "doctor"], check=True)

head = simulate_head(0)
Image.fromarray(head.pixels).save(folder / "head.png")
(folder / "table.csv").write_text(f"file,pixel size (mm)\nhead.png,{head.mm_per_px}")
predict = ["ultraseminet", "predict", "head.png", "--table", "table.csv", "--out", "out"]
subprocess.run(predict, check=True, cwd=folder)
(row,) = csv.DictReader((folder / "out/measurements.csv").read_text("utf-8").splitlines())
print(f"predict: HC {row['hc_mm']} mm, for a simulated head of {head.hc_mm:.1f} mm")
assert abs(float(row["hc_mm"]) / head.hc_mm - 1) < 0.03


def photograph() -> None:
    viewer, deadline = napari.current_viewer(), time.monotonic() + 120
    while "Model" not in viewer.layers:
        assert time.monotonic() < deadline, "The demo shows no prediction"
        QTest.qWait(100)
    QTest.qWait(1000)
    viewer.screenshot(str(folder / "demo.png"), canvas_only=False, flash=False)
    viewer.close()


napari.run = photograph
app(["demo"], standalone_mode=False)
assert (folder / "demo.png").exists()
