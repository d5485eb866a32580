"""The commands, options and results as the library declares them."""

import json

from zipchain import _core

DESCRIBED = json.loads(_core.describe())
COMMANDS = {command["name"]: command for command in DESCRIBED["commands"]}


def flags_of(command):
    options = [option for option in COMMANDS[command]["options"] if not option["operand"]]
    return {f"--{option['name']}" for option in options} | {
        f"-{option['letter']}" for option in options if option["letter"]
    }
