"""Ctrl+C and its kin, as a request to stop."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Only Windows has SIGBREAK: its Ctrl+Break, and the one signal that a process can be sent there.
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGBREAK")]


@contextmanager
def stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl+C asks for a stop after this step; a second one quits at once."""

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop()

    before = {number: signal.signal(number, handle) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
