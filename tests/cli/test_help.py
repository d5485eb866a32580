"""Help and completions."""

import re
import subprocess

import pytest
from support.declared import COMMANDS
from support.program import write


def test_each_command_has_help_with_an_example(z):
    commands = re.findall(r"^  ([a-z][a-z-]+) ", z("--help"), re.M)
    assert commands == [*COMMANDS, "completions"]
    for command in commands:
        assert f"Example:\n  zipchain {command} " in z(command, "--help")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ti", ["timeline"]), ("read --col", ["--collapse"]), ("init --grain t", ["timestamp"])],
)
def test_bash_and_zsh_complete(z, typed, offered):
    for shell in ("bash", "zsh"):
        write(f"script.{shell}", z("completions", shell))
    script = f"""source script.bash; COMP_WORDS=(zipchain {typed}); COMP_CWORD={len(typed.split())}
        _zipchain; echo "${{COMPREPLY[@]}}\""""
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offered
    # Only a terminal makes zsh complete. Enter then runs the line, and the function prints it.
    script = f"""zmodload zsh/zpty; zpty shell zsh -f -i
        zpty -w shell 'autoload compinit; compinit -D -u; source ./script.zsh'
        zpty -w shell 'zipchain() print got:$@[-1]:'
        zpty -w shell $'zipchain {typed}\\t'; zpty -r shell line '*got:[-a-z]*:*'; print -r $line"""
    assert f"got:{offered[0]}:" in subprocess.check_output(
        ["zsh", "-c", script], text=True, timeout=30
    )
