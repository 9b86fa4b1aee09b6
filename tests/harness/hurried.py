"""Runs a Python script without the garbage collector, which takes a quarter of a short playbook's time."""

import atexit
import gc
import runpy
import sys

gc.disable()
atexit.register(gc.freeze)
del sys.argv[0], sys.path[0]
runpy.run_path(sys.argv[0], run_name="__main__")
