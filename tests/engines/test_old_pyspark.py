"""The tests of zipchain.spark again, on the older PySpark."""

import os
import subprocess
import sys

from support import servers
from support.program import ROOT


def test_spark35_loads_and_reads(tmp_path):
    [packages] = servers.INSTALLED.glob("readers/lib/*/site-packages")
    for name in ("pyspark", "py4j"):
        (tmp_path / name).symlink_to(packages / name)
    tests = [sys.executable, "-m", "pytest", "-x", ROOT / "tests/engines/test_spark.py"]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    version = [sys.executable, "-c", "import pyspark; print(pyspark.__version__)"]
    assert subprocess.check_output(version, env=env, text=True).startswith("3.5")
    subprocess.run(tests, env=env, cwd=ROOT, check=True)
