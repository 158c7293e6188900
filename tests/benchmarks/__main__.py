"""Run the named parts, each in a scratch folder. They print Markdown tables for the docs.

A part is a module here, or one function of it, as in costs.paper.
"""

import compileall
import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path

sys.path[:1] = [str(Path(__file__).resolve().parent), str(Path(__file__).resolve().parent.parent)]
# The peers have their bytecode, and so has any installed knnlab but an editable one.
compileall.compile_dir(Path(__file__).resolve().parents[2] / "knnlab", quiet=1)
for part in sys.argv[1:]:
    module, _, function = part.partition(".")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        getattr(import_module(module), function or "main")()
