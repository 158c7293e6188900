"""Run the named parts in a scratch folder. Each prints Markdown tables for docs/performance.md."""

import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path

sys.path[:1] = [str(Path(__file__).resolve().parent), str(Path(__file__).resolve().parent.parent)]
for part in sys.argv[1:]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        import_module(part).main()
