"""The stand-alone build's one program. It also stands in for Python wherever Meshpin starts a process."""

import multiprocessing
import runpy
import sys

if __name__ == "__main__":
    multiprocessing.freeze_support()
    if sys.argv[1:2] == ["-P"]:  # as `formats/native` runs a reader
        del sys.argv[:2]
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        from meshpin.cli import main

        main()
