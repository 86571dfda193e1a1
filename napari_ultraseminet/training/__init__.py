"""The semi-supervised trainer and its recipes."""

import os

# torch and the hub's client read these as they load, so they come before any module here.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_VERBOSITY", "error")
os.environ.setdefault("HF_HUB_DISABLE_SYMLINKS_WARNING", "1")  # Windows forbids them
os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")
# By default a waiting thread spins for milliseconds. If another program has a core, it then keeps
# the thread that it waits for from running, after every operation.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
