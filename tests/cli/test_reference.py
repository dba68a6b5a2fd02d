"""docs/commands.md is the commands' own help. `python tests/cli/test_reference.py` writes it again."""

import subprocess
import sys
from pathlib import Path

import click

from wayfinder.cli.main import main

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
HEADING = "# Commands\n\nThe help of each command. `python tests/cli/test_reference.py` writes this page.\n"


def commands(command=main, name="wayfinder", parent=None):
    settings = command.context_settings | {"terminal_width": 116, "max_content_width": 116}
    context = click.Context(command, parent, info_name=name, **settings)
    yield context
    if isinstance(command, click.Group):
        for inner in command.list_commands(context):
            yield from commands(command.get_command(context, inner), inner, context)


def page():
    return HEADING + "".join(f"\n## {each.command_path}\n\n```\n{each.get_help()}\n```\n" for each in commands())


def test_the_reference_is_current():
    # By words, since versions of click wrap lines differently.
    assert PAGE.read_text(encoding="utf-8").split() == page().split(), __doc__


def test_every_command_and_option_is_described():
    for context in commands():
        options = [each for each in context.command.params if isinstance(each, click.Option)]
        assert context.command.help, context.command_path
        assert not [option.name for option in options if not option.help], context.command_path


def test_help_needs_no_extra():
    extras = ["torch", "transformers", "onnx", "optimum", "yaml", "distributed", "matplotlib", "rattler"]
    script = f"import sys; sys.modules.update(dict.fromkeys({extras})); import wayfinder.__main__"
    subprocess.run([sys.executable, "-c", script, "--help"], check=True, capture_output=True)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
