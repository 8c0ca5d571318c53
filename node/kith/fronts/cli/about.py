"""`version` and `completion`, which need no home."""

from argparse import Namespace

from kith import __version__
from kith.errors import BadInputError
from kith.fronts.cli.commands import COMMANDS, GROUPS
from kith.fronts.cli.grammar import EVERYWHERE, argument
from kith.fronts.cli.terminal import Terminal

_BASH = """\
_kith() {
  local key="${COMP_WORDS[*]:1:COMP_CWORD>2?2:COMP_CWORD-1}" word="${COMP_WORDS[COMP_CWORD]}" offered
  case "$key" in
%s
  esac
  case "${COMP_WORDS[COMP_CWORD-1]}" in
    -s|--store) offered=$(kith store list 2>/dev/null | awk 'NR > 1 {print $1}') ;;
  esac
  case "$word$offered" in --json*) offered= ;; esac
  COMPREPLY=($(compgen -W "$offered" -- "$word"))
}
complete -o default -F _kith kith"""


def version(options: Namespace, terminal: Terminal) -> None:
    terminal.show({"version": __version__}, lambda value, _: [f"kith {__version__}"])


def _flags(command: str) -> list[str]:
    named = (argument(each)["flags"] for each in (*EVERYWHERE, *COMMANDS[command][2:]))
    return [flags.rpartition("/")[2] for flags in named if flags]


def _followers(group: str) -> str:
    names = [name.removeprefix(group).strip() for name in COMMANDS if name.rpartition(" ")[0] == group]
    return " ".join([*names, *(() if group else GROUPS)])


def completion(options: Namespace, terminal: Terminal) -> None:
    if options.shell == "fish":
        lines = [f"complete -c kith -f -n __fish_use_subcommand -a '{_followers('')}'"]
        lines += [
            f"complete -c kith -f -n '__fish_seen_subcommand_from {group}' -a '{_followers(group)}'" for group in GROUPS
        ]
        for command in COMMANDS:
            seen = "; and ".join(f"__fish_seen_subcommand_from {word}" for word in command.split())
            lines.append(f"complete -c kith -n '{seen}' {' '.join(f'-l {flag[2:]}' for flag in _flags(command))}")
    elif options.shell in ("bash", "zsh"):
        cases = [f'    "{group}") offered="{_followers(group)}" ;;' for group in ("", *GROUPS)]
        cases += [f'    "{name}"|"{name} "*) offered="{" ".join(_flags(name))}" ;;' for name in COMMANDS]
        lines = ["autoload -U +X bashcompinit && bashcompinit"] * (options.shell == "zsh") + [_BASH % "\n".join(cases)]
    else:
        raise BadInputError("Completion is for bash, zsh or fish.")
    terminal.show({"script": "\n".join(lines)}, lambda value, _: lines)
