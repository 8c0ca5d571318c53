"""`--help` is the manual's reference for each option, so it must read well by itself."""

from kith.fronts.cli import run
from tests.fronts.commands import every_command


def help_of(capsys, *words):
    assert run([*words, "--help"]) == 0
    return " ".join(capsys.readouterr().out.split())


def test_help_says_what_repeats_and_what_is_required_without_naming_python_types(capsys):
    shown = help_of(capsys, "share")
    assert "Usage: kith share [OPTIONS] STORES... " in shown
    assert "Arguments: STORES... Your own," in shown
    assert "--to NAME... Your name for the friend; each gets a ticket. Required." in shown
    assert "0 to 3 (0). --expires" in shown


def test_a_list_of_commands_gives_each_purpose_whole(capsys):
    listed = help_of(capsys) + help_of(capsys, "peer")
    for name in ("approve", "log", "peer block"):
        assert " ".join(every_command()[name].help.split()) in listed
    assert "..." not in listed.replace("[ARGS]...", "")
