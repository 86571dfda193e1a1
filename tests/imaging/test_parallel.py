import threading

import pytest

from napari_ultraseminet.imaging.parallel import streamed


def test_a_stream_keeps_its_order_and_reads_only_a_little_ahead_on_the_callers_thread():
    readers = []

    def items():
        for number in range(200):
            readers.append(threading.current_thread())
            yield number

    squares = streamed(lambda number: number**2, items())
    assert (next(squares), len(readers) < 30) == (0, True)
    assert list(squares) == [number**2 for number in range(1, 200)]
    assert set(readers) == {threading.current_thread()}


def test_a_failure_ends_a_stream_and_its_threads():
    before = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        list(streamed(lambda number: 1 / (number - 40), range(200)))
    assert threading.active_count() == before
