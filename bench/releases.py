"""An earlier release, built from this repository's history, as a peer."""

import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
RELEASE_2 = "b2b4c80"


def release_2(root: Path) -> Path:
    """Its program. It is built under `root` when it is first asked for, which takes minutes."""
    environment = root / "release-2"
    program = environment / "bin/zipchain"
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        with tempfile.TemporaryDirectory() as source:
            archive = subprocess.check_output(["git", "archive", RELEASE_2], cwd=REPOSITORY)
            subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
            subprocess.run([environment / "bin/pip", "install", "--quiet", source], check=True)
    return program
