"""What tests do differently on each system, and the reasons for which one cannot run on Windows."""

import contextlib
import ctypes
import os
import shutil
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

ON_WINDOWS = sys.platform == "win32"
UNDER_WINE = ON_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
NO_GRAPHICS = "Failed to create DXGI factory.\n"  # what onnxruntime prints under Wine
TERMINATED = 1 if ON_WINDOWS else 0  # a daemon's exit code after `terminate`, which on Windows is a kill


def _can_link():
    """Wine says that it has made a link, and has not."""
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(OSError):
        os.symlink("target", link := os.path.join(folder, "link"))
        return os.path.islink(link)
    return False


CAN_LINK = _can_link()
needs_links = pytest.mark.skipif(
    not CAN_LINK, reason="Wine makes no symbolic links, and Windows only in developer mode"
)


only_on_windows = pytest.mark.skipif(not ON_WINDOWS, reason="only Windows has this")


def not_on_windows(reason):
    return pytest.mark.skipif(ON_WINDOWS, reason=reason)


def not_under_wine(reason):
    return pytest.mark.skipif(UNDER_WINE, reason=reason)


def delete_folder(folder):
    """So that the next folder that is made can be told from it.

    NTFS gives no folder's id out again. Wine passes on Linux's inode, which is given out again at once, without the
    time of birth that tells the two apart. So there the folder is put aside, where it keeps its inode.
    """
    if UNDER_WINE:
        folder.rename(Path(tempfile.mkdtemp()) / "deleted")
    else:
        shutil.rmtree(folder)


def freeze(process):
    """As Ctrl-Z or sleep does."""
    psutil.Process(process.pid).suspend()


def thaw(process):
    psutil.Process(process.pid).resume()


def is_private(path):
    """Whether only its user may open it."""
    if not ON_WINDOWS:
        return not path.stat().st_mode & 0o077
    import win32api
    import win32security as security

    rules = security.GetFileSecurity(str(path), security.DACL_SECURITY_INFORMATION).GetSecurityDescriptorDacl()
    token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
    user = security.GetTokenInformation(token, security.TokenUser)[0]
    trusted = [user, *map(security.ConvertStringSidToSid, ("S-1-5-18", "S-1-5-32-544"))]  # the system, administrators
    return all(rules.GetAce(number)[-1] in trusted for number in range(rules.GetAceCount()))


def is_private_in(home, path):
    """On Windows a file takes its folder's rules, but Wine passes none on: there only the home itself can be judged."""
    return is_private(home if UNDER_WINE else path)


def stand_in(folder, name, source):
    """Make a program of this name, which runs this Python. It finds its name in NAME."""
    folder.mkdir(exist_ok=True)
    script = f"#!{sys.executable} -IS\nNAME = {name!r}\n{source}"
    if ON_WINDOWS:
        (folder / f"{name}.py").write_text(script, "utf-8")
        (folder / f"{name}.cmd").write_text(f'@"{sys.executable}" -IS "{folder / name}.py" %*\n')
    else:
        (folder / name).write_text(script, "utf-8")
        (folder / name).chmod(0o755)


def only_stand_ins(monkeypatch, folder):
    """Leave no other program on the PATH. Windows looks there for Python's own libraries too."""
    own = [each for each in os.get_exec_path() if ON_WINDOWS and Path(each).is_relative_to(sys.base_prefix)]
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), *own]))


def on_terminal(home, *words, typed=b""):
    """The exit code of a command, and all that its terminal was sent."""
    if ON_WINDOWS:
        pytest.skip("Python has no pseudo-terminal on Windows; tests/wine tries its console")
    import pty
    import termios

    main, child = pty.openpty()
    termios.tcsetwinsize(child, (40, 100))
    input_modes, *others = termios.tcgetattr(child)
    termios.tcsetattr(child, termios.TCSANOW, [input_modes & ~termios.ICRNL, *others])  # Wine's Enter is a bare CR
    process = home.start(*words, stdin=child, stdout=child, stderr=child)
    os.close(child)
    os.write(main, typed)
    shown = b""
    with open(main, "rb", buffering=0) as screen:
        try:
            while part := screen.read(4096):
                shown += part
        except OSError:  # how a terminal says that the other side has closed
            pass
    return process.wait(), shown.decode()
