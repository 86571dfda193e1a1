"""Time to Dice 0.97 on HC18's test frames with 60 labels, against stock U-Nets.

python benchmarks/time_to_dice.py compare PROJECT [--seed N]

PROJECT is HC18, imported with `--table hc18_splits.csv --label-column labelled_60`.

Ours is the whole `train` command with the default recipe, from its start to a model file, with ever
more steps until that model reaches the goal. A head that the quality check withholds scores 0.

A peer gets our frames, augmentation, loss and ellipse fit, and trains in float32 with AdamW. Its
clock stops while it is scored, and for good at its first lucky score: it saves no model.
"""

import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import typer

from napari_ultraseminet.geometry.label import Label
from napari_ultraseminet.geometry.metrics import dice
from napari_ultraseminet.imaging.arrays import Pixels
from napari_ultraseminet.imaging.resample import grey_on_grid, map_on_grid
from napari_ultraseminet.inference.predictor import Predictor
from napari_ultraseminet.project.annotations import current_annotation
from napari_ultraseminet.project.frames import list_frames
from napari_ultraseminet.project.store import Project

GOAL = 0.97
STEPS = (60, 80, 100, 130, 170, 220, 300, 400)
SCORE_EVERY = 20

app = typer.Typer()


def cases(project: Project, split: str) -> list[tuple[Pixels, Label]]:
    return [
        (project.pixels.get(frame.pixels), current_annotation(project, frame.id).label)
        for frame in list_frames(project)
        if frame.split == split and frame.labelled
    ]


def ours(folder: Path, seed: int, split: str) -> float:
    with Project(folder) as project:
        scored = cases(project, split)
    for steps in STEPS:
        with tempfile.TemporaryDirectory() as scratch:
            copy, model = shutil.copytree(folder, Path(scratch, "p")), Path(scratch, "m.usmodel")
            command = ["train", copy, "--steps", str(steps), "--seed", str(seed), "--out", model]
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "napari_ultraseminet", *command],
                check=True,
                capture_output=True,
            )
            seconds, predictor = time.perf_counter() - start, Predictor(model)
        score = np.mean([dice(predictor.predict(x).label.mask, y.mask) for x, y in scored])
        print(f"ours: {steps} steps, {seconds:.1f} s, Dice {score:.4f}", flush=True)
        if score >= GOAL:
            return seconds
    sys.exit("Ours did not reach the goal.")


@app.command()
def peer(
    folder: Path,
    name: str,
    limit_s: float,
    seed: int = 0,
    split: str = "test",
    rate: float = 1e-3,
) -> None:
    """Train one peer until the goal or the limit, and print its seconds last."""
    start = time.perf_counter()

    import torch
    from peers import PEERS

    from napari_ultraseminet.training.augment import strong_view, weak_view
    from napari_ultraseminet.training.data import Data
    from napari_ultraseminet.training.losses import supervised_loss
    from napari_ultraseminet.training.plan import make_plan
    from napari_ultraseminet.training.recipe_file import load_recipe

    torch.manual_seed(seed)
    network, recipe = PEERS[name](True), load_recipe()
    optimiser = torch.optim.AdamW(network.parameters(), rate)
    with Project(folder) as project:
        plan = make_plan(project, list_frames(project), recipe, seed=seed)
        data, seconds = Data(project, plan, torch.device("cpu")), time.perf_counter() - start
        scored = cases(project, split)
        grey = np.stack([grey_on_grid(pixels, data.size) for pixels, _ in scored])
        for steps in itertools.count(SCORE_EVERY, SCORE_EVERY):
            start = time.perf_counter()
            network.train()
            for step in range(steps - SCORE_EVERY, steps):
                weak = weak_view(torch.cat(data.labelled(step), 1), recipe.views)
                frames, masks, valid = strong_view(*weak.chunk(2, 1), recipe.augment)
                optimiser.zero_grad()
                supervised_loss(network(frames), masks, valid).backward()
                optimiser.step()
            seconds += time.perf_counter() - start
            if name == "monai" and steps % (10 * SCORE_EVERY):  # its steps are that much shorter
                continue
            with torch.inference_mode():
                batches = (torch.from_numpy(grey)[:, None] / 255).split(8)
                maps = torch.cat([network.eval()(x).sigmoid() for x in batches])[:, 0].numpy()
            score = np.mean(
                [
                    dice(project.target.find(map_on_grid(p, truth.size)).label.mask, truth.mask)
                    for p, (_, truth) in zip(maps, scored, strict=True)
                ]
            )
            print(f"{name}: {steps} steps, {seconds:.1f} s, Dice {score:.4f}", file=sys.stderr)
            if score >= GOAL or seconds > limit_s:
                print(f"{'' if score >= GOAL else 'over '}{seconds:.1f}")
                return


@app.command()
def compare(folder: Path, seed: int = 0, split: str = "test", patience: float = 8) -> None:
    """A peer is given up when it has had `patience` times as long as ours."""
    seconds = ours(folder, seed, split)
    for name in ("resnet34", "monai"):
        command = ["peer", folder, name, patience * seconds, "--seed", seed, "--split", split]
        theirs = subprocess.check_output([sys.executable, __file__, *map(str, command)], text=True)
        ratio = float(theirs.split()[-1]) / seconds
        print(f"{name}: {theirs.strip()} s, {ratio:.1f} times as long as ours", flush=True)


if __name__ == "__main__":
    app()
