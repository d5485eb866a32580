"""Runs the installed program as a user would."""

import datetime
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BINARY = str(Path(sys.executable).parent / "zipchain")


def on_path():
    """The environment as it is now, with the program on its PATH."""
    folder, path = str(Path(BINARY).parent), os.environ["PATH"]
    return os.environ | {"PATH": path if folder in path.split(":") else f"{folder}:{path}"}


def day(number):
    return str(datetime.date(2021, 12, 31) + datetime.timedelta(number))


def keys(count, value="a"):
    return "id,v\n" + "".join(f"{key},{value}\n" for key in range(count))


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def run_cpp(project, name, *arguments):
    """Builds a CMake project against the installed library, and gives what its program prints."""
    import zipchain

    configure = ["cmake", "-S", project, "-B", "build", f"-Dzipchain_DIR={zipchain.cmake_dir()}"]
    subprocess.check_output(configure)
    subprocess.check_output(["cmake", "--build", "build"])
    return subprocess.check_output([f"build/{name}", *arguments], text=True)


class Program:
    """A command is one text, split as by a shell, and then any more words as they are."""

    def __init__(self, env=None):
        self.env = env

    def words(self, command, *more):
        return [BINARY, *shlex.split(command), *map(str, more)]

    def run(self, command, *more, given="", **options):
        given = given.encode() if isinstance(given, str) else given
        ran = subprocess.run(
            self.words(command, *more),
            input=given,
            capture_output=True,
            timeout=120,
            env=self.env,
            **options,
        )
        ran.stdout, ran.stderr = ran.stdout.decode(), ran.stderr.decode()
        return ran

    def start(self, command, *more, **options):
        return subprocess.Popen(
            self.words(command, *more), stdout=subprocess.DEVNULL, env=self.env, **options
        )

    def __call__(self, command, *more, given=""):
        ran = self.run(command, *more, given=given)
        assert ran.returncode == 0, f"{command}: {ran.stdout}{ran.stderr}"
        return ran.stdout

    def json(self, command, *more, given=""):
        return json.loads(self(command, *more, "--json", given=given))

    def fails(self, code, command, *more, saying=(), given="", **options):
        """The command must name each of `saying`, and leave the local table `t` as it was."""
        before = files_in("t")
        ran = self.run(command, *more, given=given, **options)
        assert ran.returncode == code, ran.stdout + ran.stderr
        assert [word for word in saying if word not in ran.stderr] == [], ran.stderr
        assert files_in("t") == before
        return ran.stderr

    def load(self, number, rows, flags="--changes", table="t"):
        return self.json(f"apply {table} - --date {day(number)} {flags}", given=rows)

    def history(self, flags="", table="t"):
        return self(f"read {table} --sort {flags}").splitlines()[1:]

    def current(self, columns=""):
        """The open versions, without their start and end."""
        flags = "--current" + f" --select {columns}" * bool(columns)
        return [line.rsplit(",", 2)[0] for line in self.history(flags)]
