"""licenses.py PREFIX OUT PACKAGE...: copies the licences of conda packages and of what they need.

Each is a shared library in a file of its own, so whoever has the wheel can replace it, as the LGPL
of MariaDB's connector asks. OUT/INDEX.txt gives each one's version and where its source is.
"""

import json
import shutil
import sys
from pathlib import Path


def main(prefix: str, out: str, *wanted: str) -> None:
    records = [json.loads(path.read_text()) for path in Path(prefix, "conda-meta").glob("*.json")]
    packages = {record["name"]: record for record in records}
    names = list(wanted)
    for name in names:
        needed = [spec.split()[0] for spec in packages[name]["depends"]]
        names += [other for other in needed if other in packages and other not in names]
    lines = []
    for name in sorted(set(names)):
        info = Path(packages[name]["extracted_package_dir"], "info")
        if (info / "licenses").exists():
            shutil.copytree(info / "licenses", Path(out, name))
        home = json.loads((info / "about.json").read_text()).get("home", "")
        lines.append(f"{name} {packages[name]['version']}: {packages[name]['license']} {home}\n")
    Path(out, "INDEX.txt").write_text("".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
