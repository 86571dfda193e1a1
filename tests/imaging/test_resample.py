import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from napari_ultraseminet.imaging.resample import map_on_grid

sizes = st.tuples(st.integers(1, 90), st.integers(1, 90))


@given(sizes, sizes)
def test_a_map_is_resized_as_pillow_resizes_a_frame(given, wanted):
    values = np.random.default_rng(0).random(given, np.float32)
    theirs = Image.fromarray(values).resize(wanted[::-1], Image.Resampling.BILINEAR)
    ours = map_on_grid(values, wanted)
    assert (ours.shape, ours.dtype) == (wanted, np.float32)
    assert np.allclose(ours, theirs, atol=1e-5)
