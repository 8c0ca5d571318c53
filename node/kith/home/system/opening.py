"""Opens a file in the user's own programs, and never runs the file itself.

A system's opener runs whatever it takes for a program, and each system has its own long list of those. So only
endings that are known to be documents are given to it. Any other text goes to an editor.
"""

import os
import shlex
import sys
from pathlib import Path

from kith.errors import RefusedError, UnavailableError
from kith.home.system.programs import find_program

# Not those that hold macros, such as docm and xlsm.
_DOCUMENTS = frozenset(
    """pdf doc docx odt rtf pages xls xlsx ods numbers ppt pptx odp key epub mobi azw3 djvu html htm xhtml mht mhtml
    eml emlx msg ics vcf jpg jpeg png gif webp heic heif avif tif tiff bmp mp3 m4a flac wav ogg opus aac mp4 m4v mov mkv
    webm avi zip""".split()  # noqa: SIM905
)
_WEB_PAGES = frozenset(["html", "htm", "xhtml", "mht", "mhtml"])
_INERT_TEXT = frozenset(
    """txt text log md markdown mdx org rst adoc tex bib csv tsv json jsonl ipynb yaml yml toml ini cfg conf srt vtt
    css sql c h cc cpp hpp cs rs go java kt swift ts tsx jsx""".split()  # noqa: SIM905
)
_SCRIPTS = frozenset(["py", "js", "rb", "pl", "php", "lua", "r"])  # macOS and Windows may run these; Linux shows them
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"MZ\x90", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"[Desktop Entry]")

# How each program is told where to go.
_PLUS_LINE, _COLON_LINE = ("+{line}", "{file}"), ("{file}:{line}",)
_EDITORS = {
    **dict.fromkeys(["vi", "vim", "nvim", "gvim", "mvim", "view", "nano", "pico", "micro", "joe", "mg"], _PLUS_LINE),
    **dict.fromkeys(["emacs", "emacsclient", "kak", "gedit", "pluma", "xed", "geany", "bbedit", "editor"], _PLUS_LINE),
    **dict.fromkeys(["subl", "sublime_text", "zed", "hx", "helix"], _COLON_LINE),
    **dict.fromkeys(["code", "code-insiders", "codium", "cursor"], ("--goto", "{file}:{line}")),
    **dict.fromkeys(["kate", "kwrite", "mate", "idea", "pycharm"], ("--line", "{line}", "{file}")),
    "notepad++": ("-n{line}", "{file}"),
}
_PDF_VIEWERS = {
    **dict.fromkeys(["evince", "papers", "atril", "xreader"], ("--page-index={page}", "{file}")),
    **dict.fromkeys(["okular", "zathura"], ("--page", "{page}", "{file}")),
    **dict.fromkeys(["mupdf", "xpdf"], ("{file}", "{page}")),
    **dict.fromkeys(["firefox", "chromium", "google-chrome"], ("{uri}#page={page}",)),
}


def is_harmless(file: str) -> bool:
    """Whether the system's opener would only show it. A link is judged by what it leads to."""
    real = os.path.realpath(file)
    ending = _ending(real)
    is_shown_script = ending in _SCRIPTS and sys.platform == "linux" and not os.access(real, os.X_OK)
    if not (ending in _DOCUMENTS or ending in _INERT_TEXT or is_shown_script) or not os.path.isfile(real):
        return False
    try:
        with open(real, "rb") as content:  # some openers go by the content, whatever the name
            return not content.read(64).lstrip().startswith(_PROGRAM_STARTS)
    except OSError:
        return False


def is_text_or_web_page(file: str) -> bool:
    with open(file, "rb") as content:  # some openers go by the content, whatever the name
        is_markup = content.read(256).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<")
    return is_markup or _ending(file) not in _DOCUMENTS or _ending(file) in _WEB_PAGES


def open_text(file: str, line: int | None) -> bool:
    """In the user's editor. Returns whether it was taken to the line."""
    import subprocess

    chosen = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not chosen and is_harmless(file) and _has_desktop():
        return open_document(file, None)
    words = _split(chosen) if chosen else _usual_editor()
    program = _program(words[0])
    if program.lower().endswith((".bat", ".cmd")) and set(file) & set('&|<>^%!"'):  # cmd.exe would act on them
        raise RefusedError(f"{program} cannot safely be given the name {file}. Open it from the editor itself.")
    template = _EDITORS.get(Path(words[0]).stem.lower()) if line else None
    place = [each.format(file=file, line=line) for each in template] if template else [file]
    if subprocess.call([program, *words[1:], *place]):
        raise UnavailableError(f"{words[0]} could not open {file}. Set EDITOR to the editor that you use.")
    return bool(template)


def open_document(file: str, page: int | None) -> bool:
    """In the program that the user has for its kind. Returns whether it was taken to the page."""
    if not is_harmless(file):
        raise RefusedError(f"{file} may be a program, or hold one, so kith does not open it. Open it yourself.")
    file = os.path.realpath(file)
    if sys.platform == "win32":
        os.startfile(file)
    elif sys.platform == "darwin":
        _launch(["/usr/bin/open", file], file)
    elif page and _ending(file) == "pdf":
        viewer, uri = _pdf_viewer(), Path(file).as_uri()
        place = _PDF_VIEWERS[viewer] if viewer else ("{uri}#page={page}",)
        _launch([_program(viewer or "xdg-open"), *(each.format(file=file, uri=uri, page=page) for each in place)], file)
        return bool(viewer)
    else:
        _launch([_program("xdg-open"), file], file)
    return False


def _ending(file: str) -> str:
    return os.path.splitext(file)[1][1:].lower()


def _has_desktop() -> bool:
    return sys.platform in ("win32", "darwin") or find_program("xdg-open") is not None


def _split(command: str) -> list[str]:
    if os.path.isfile(command) and os.path.isabs(command):  # a path with spaces, unquoted
        return [command]
    try:
        return [word.strip('"') for word in shlex.split(command, posix=sys.platform != "win32")] or _usual_editor()
    except ValueError as error:
        raise UnavailableError(f"EDITOR cannot be read as a command ({error}). Correct its quotes.") from error


def _usual_editor() -> list[str]:
    if sys.platform == "win32":
        return ["notepad"]
    if sys.platform == "darwin":
        return ["/usr/bin/open", "-t"]
    if sys.stdin.isatty() and (found := next(filter(find_program, ("editor", "nano", "vi")), None)):
        return [found]
    raise UnavailableError("There is no editor to open that in. Set EDITOR, or use --print.")


def _program(name: str) -> str:
    if found := find_program(name):
        return found
    raise UnavailableError(f"The program {name} is not installed. Install it, or use --print.")


def _pdf_viewer() -> str | None:
    """The user's usual one, if it can be told a page."""
    import subprocess

    if not (asker := find_program("xdg-mime")):
        return None
    usual = subprocess.run([asker, "query", "default", "application/pdf"], capture_output=True, text=True).stdout
    return next((name for name in _PDF_VIEWERS if name in usual.lower() and find_program(name)), None)


def _launch(command: list[str], file: str) -> None:
    """Waits a moment for a failure. A viewer that stays open outlives this process."""
    import contextlib
    import subprocess

    from kith.home.system.processes import DETACHED

    nowhere = subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, **DETACHED)
    with contextlib.suppress(subprocess.TimeoutExpired):
        if process.wait(1):
            raise UnavailableError(f"No program could open {file}. Choose one for its kind, or use --print.")
