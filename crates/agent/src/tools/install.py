"""Installs the packages that its arguments name into the running Python, which may have no pip of its own yet."""

import importlib.util
import os
import subprocess
import sys

if not importlib.util.find_spec("pip"):
    if not importlib.util.find_spec("ensurepip"):
        sys.exit(
            "the sandbox has no pip. Install Debian's package python3-pip in its image or, if it has none, on its host"
        )
    subprocess.run(
        [sys.executable, "-Im", "ensurepip"], check=True, stdout=subprocess.DEVNULL
    )
options = ["--disable-pip-version-check", "--no-input", "--progress-bar=off"]
os.execv(
    sys.executable,
    [sys.executable, "-Im", "pip", "install", *options, "--", *sys.argv[1:]],
)
