"""Run the named parts, each in a scratch folder. They print Markdown tables for the docs.

A part is a module here, or one function of it, as in costs.paper.
"""

import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path

sys.path[:1] = [str(Path(__file__).resolve().parent), str(Path(__file__).resolve().parent.parent)]
for part in sys.argv[1:]:
    module, _, function = part.partition(".")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        getattr(import_module(module), function or "main")()
