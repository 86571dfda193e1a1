"""Polygons, ellipses through points, and the growth standard."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import points_in_poly

from napari_ultraseminet.geometry.contour import regions, without_holes
from napari_ultraseminet.geometry.ellipse import Ellipse, ellipse_through
from napari_ultraseminet.geometry.gestures import handles
from napari_ultraseminet.geometry.growth import centile, hc_for_age
from napari_ultraseminet.geometry.metrics import dice
from napari_ultraseminet.geometry.polygons import polygon_mask, polygons_of

ellipses = st.builds(
    Ellipse, st.floats(90, 110), st.floats(90, 110), *[st.floats(35, 80)] * 2, st.floats(0, math.pi)
)


@given(st.integers(0, 10**6), st.integers(3, 12))
def test_a_polygon_holds_the_pixel_centres_that_scikit_image_says(seed, count):
    corners = np.random.default_rng(seed).uniform(-15, 55, (count, 2))
    centres = np.indices((30, 40))[::-1].reshape(2, -1).T
    assert np.array_equal(
        polygon_mask([corners], (30, 40)).ravel(), points_in_poly(centres, corners)
    )


@given(ellipses)
def test_a_mask_becomes_a_polygon_of_the_same_shape(e):
    (corners,) = polygons_of(e.mask((200, 200)))
    assert len(corners) < 70
    assert dice(polygon_mask([corners], (200, 200)), e.mask((200, 200))) > 0.98


@given(ellipses)
def test_five_points_or_the_four_axis_ends_give_the_ellipse(e):
    for points in (e.points(5), handles(e)):
        assert np.abs(ellipse_through(points).distances(e.points())).max() < 0.01


def test_three_points_give_a_circle_and_a_line_gives_nothing():
    circle = ellipse_through(np.array([[0.0, 5], [3, 4], [5, 0]]))
    assert (circle.x, circle.y, circle.a, circle.b) == pytest.approx((0, 0, 5, 5), abs=1e-4)
    assert ellipse_through(np.array([[0.0, 0], [1, 1], [2, 2], [5, 5]])) is None


@given(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 500)), max_size=8))
def test_any_clicks_give_an_ellipse_or_nothing(clicks):
    found = ellipse_through(np.array(clicks, float).reshape(-1, 2))
    assert found is None or found.perimeter > 0


@pytest.mark.parametrize(("weeks", "mm"), [(20, (158.5, 172.5, 186.5)), (30, (261, 278.4, 295.8))])
def test_the_published_centiles(weeks, mm):
    standard = hc_for_age(7 * weeks)
    assert [standard.inv_cdf(share) for share in (0.03, 0.5, 0.97)] == pytest.approx(mm, abs=0.06)
    assert centile(mm[0], 7 * weeks) == pytest.approx(3, abs=0.1)


def test_there_is_no_centile_outside_14_to_40_weeks():
    assert (centile(90, 97), centile(340, 281)) == (None, None)


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 5), st.floats(0.2, 0.95))
def test_regions_and_holes_are_scipys(seed, height, width, share):
    mask = np.random.default_rng(seed).random((height, width)) < share
    assert len(regions(mask)) == ndimage.label(mask, np.ones((3, 3)))[1]
    assert np.array_equal(without_holes(mask), ndimage.binary_fill_holes(mask))
