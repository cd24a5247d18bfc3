"""Makes the scratch environment if it is missing, and runs its Python with the remaining arguments.

It is a virtualenv that also sees the packages of the Python that made it, even if that one is a virtualenv too.
"""

import os
import shutil
import site
import sys
import tempfile
import venv
from pathlib import Path

place = Path(sys.argv[1])
python = place / "bin/python3"
if python.is_symlink() and not python.exists():
    shutil.rmtree(place)
if not python.exists():
    place.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=place.parent))
    venv.create(draft, symlinks=True)
    lines = "".join(
        f"import site; site.addsitedir({folder!r})\n"
        for folder in site.getsitepackages()
    )
    (next(draft.glob("lib/*/site-packages")) / "sandbox.pth").write_text(
        lines, encoding="utf-8"
    )
    try:
        draft.rename(place)
    except OSError:
        # Another call made it first.
        shutil.rmtree(draft)
os.execv(python, [str(python), *sys.argv[2:]])
