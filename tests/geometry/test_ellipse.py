import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ellipe
from skimage.measure import EllipseModel

from napari_ultraseminet.geometry.contour import contour_points
from napari_ultraseminet.geometry.ellipse import Ellipse, fit_ellipse
from napari_ultraseminet.geometry.gestures import ellipse_drag, handles, stroked

SIZE = (200, 240)
ellipses = st.builds(
    Ellipse,
    x=st.floats(100, 140),
    y=st.floats(90, 110),
    a=st.floats(30, 80),
    b=st.floats(30, 80),
    angle=st.floats(0, math.pi),
)
stretches = st.tuples(st.floats(0.05, 0.5), st.floats(0.05, 0.5))


def polygon_length(points):
    return np.hypot(*(points - np.roll(points, 1, axis=0)).T).sum()


@given(ellipses)
def test_perimeter_is_the_elliptic_integral(e):
    long, short = max(e.a, e.b), min(e.a, e.b)
    assert e.perimeter == pytest.approx(4 * long * ellipe(1 - (short / long) ** 2), rel=1e-6)


@given(ellipses)
def test_mask_holds_the_pixel_centres_inside(e):
    y, x = np.indices(SIZE)
    u = (x - e.x) * math.cos(e.angle) + (y - e.y) * math.sin(e.angle)
    v = (y - e.y) * math.cos(e.angle) - (x - e.x) * math.sin(e.angle)
    level = (u / e.a) ** 2 + (v / e.b) ** 2
    clear = np.abs(level - 1) > 1e-9
    assert np.array_equal(e.mask(SIZE)[clear], (level < 1)[clear])


@given(ellipses, stretches)
def test_scaling_follows_the_stretched_curve(e, stretch):
    curve = e.points(4000) * stretch
    assert e.scaled(*stretch).perimeter == pytest.approx(polygon_length(curve), rel=1e-3)
    assert np.abs(e.scaled(*stretch).distances(curve)).max() < 1e-6


@given(ellipses)
def test_a_mask_gives_its_ellipse_back(e):
    fitted = fit_ellipse(contour_points(e.mask(SIZE)))
    assert np.abs(fitted.distances(e.points())).max() < 0.3


@given(ellipses, st.integers(0, 99), st.integers(150, 360))
def test_the_fit_to_a_noisy_arc_is_scikit_images(e, seed, arc):
    points = e.points()[:arc] + np.random.default_rng(seed).normal(0, 2, (arc, 2))
    theirs = EllipseModel.from_estimate(points)
    curve = Ellipse(*theirs.center, *theirs.axis_lengths, theirs.theta).points()
    assert np.abs(fit_ellipse(points).distances(curve)).max() < 1e-6


@pytest.mark.parametrize("degrees", [0, 45, 90, 135])
@pytest.mark.parametrize("a", [49, *range(50, 80, 3), 61, 73])
def test_exactly_symmetric_masks_fit_too(a, degrees):
    e = Ellipse(100, 100, a, 40, math.radians(degrees))
    assert np.abs(fit_ellipse(contour_points(e.mask(SIZE))).distances(e.points())).max() < 0.3


@given(ellipses, stretches)
def test_fitting_in_pixels_equals_fitting_in_millimetres(e, stretch):
    points = contour_points(e.mask(SIZE))
    in_mm = fit_ellipse(points * stretch)
    assert fit_ellipse(points).scaled(*stretch).perimeter == pytest.approx(in_mm.perimeter)


def test_the_frames_edge_is_not_part_of_the_contour():
    cut = Ellipse(120, 160, 80, 60, 0.2)
    fitted = fit_ellipse(contour_points(cut.mask(SIZE)))
    assert fitted.perimeter == pytest.approx(cut.perimeter, abs=1)


def test_a_line_is_no_ellipse():
    assert fit_ellipse(np.stack([np.arange(20.0), 2 * np.arange(20.0)], axis=1)) is None


@given(ellipses, st.integers(0, 3))
def test_a_handle_moves_while_the_opposite_one_stays(e, which):
    ends = handles(e)
    place = ends[which] + (7, -4)
    moved = handles(ellipse_drag(e, ends[which], reach=5)(place))
    for point in (place, ends[(which + 2) % 4]):
        assert np.hypot(*(moved - point).T).min() < 1e-6


def test_dragging_inside_moves_and_outside_draws_anew():
    e = Ellipse(100, 100, 50, 40, 0)
    inside = ellipse_drag(e, np.array([110.0, 100]), 5)(np.array([113.0, 96]))
    outside = ellipse_drag(e, np.array([0.0, 0]), 5)(np.array([20.0, 0]))
    assert inside == Ellipse(103, 96, 50, 40, 0)
    assert outside == Ellipse(10, 0, 10, 8, 0)


@given(st.tuples(*[st.floats(-60, 300)] * 4), st.floats(1, 30), st.sampled_from([1, 0.5, 2]))
def test_a_stroke_paints_what_lies_within_its_radius(ends, radius, aspect):
    start, end = np.array(ends[:2]), np.array(ends[2:])
    y, x = np.indices((50, 60))
    line = np.linspace(start, end, 800)[:, None, None]
    distance = np.hypot(x - line[..., 0], y * aspect - line[..., 1]).min(axis=0)
    painted = stroked(np.zeros((50, 60), bool), start, end, radius, aspect, ink=True)
    assert painted[distance < radius - 1e-6].all()
    assert not painted[distance > radius + 0.4].any()
