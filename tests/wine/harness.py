"""A Windows Python under Wine, with kith's dependencies. What Wine lacks is made up for here, never in kith."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from kith.models.names import DEFAULT_MODEL, prepared_folder

ROOT = Path(__file__).parents[2]
TOOLS = ("wine", "x86_64-w64-mingw32-gcc", "micromamba", "uv")
_CHECKERS = ("import-linter", "mypy", "ruff", "types-")  # of the `dev` group, those that no test needs

# Wheels that are built with Rust get their random bytes from this library, which Wine 8 does not have.
_RANDOM_LIBRARY = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
"""
_AT_START = '''
import functools, importlib.abc, importlib.machinery, ntpath, os, sys

sys.modules["_wmi"] = None  # Wine's WMI hangs
os.stat_result.st_birthtime = 0  # Wine gives the time of the last change for it; better none
# Each look at a file is a call to Wine's server, and importing looks at the same few thousands of times.
importlib._bootstrap_external._path_stat = functools.cache(importlib._bootstrap_external._path_stat)


def final_path(path, real=ntpath._getfinalpathname):
    """Wine resolves no path of over 260 characters. Told that it cannot, `realpath` resolves the folder above."""
    try:
        return real(path)
    except OSError as error:
        more_data, not_supported = 234, 50
        error.winerror = not_supported if error.winerror == more_data else error.winerror
        raise


ntpath._getfinalpathname = final_path


class PatchTrio(importlib.abc.MetaPathFinder):
    """Wine lacks the ioctl by which trio looks beneath a socket."""

    def find_spec(self, name, path, target=None):
        if name != "trio._core._io_windows":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        run = spec.loader.exec_module

        def patched(module):
            run(module)
            module._get_underlying_socket = lambda socket, **_: module._handle(
                socket.fileno() if hasattr(socket, "fileno") else socket
            )

        spec.loader.exec_module = patched
        return spec


sys.meta_path.insert(0, PatchTrio())
'''


def windows_path(path):
    return "Z:" + str(Path(path).absolute()).replace("/", "\\")


class Wine:
    """All of it lives in `work`, and is kept between runs."""

    def __init__(self, work):
        self.work = Path(work).absolute()
        self.python = self.work / "python"
        self.command = ["wine", str(self.python / "python.exe")]
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | {
            "WINEPREFIX": str(self.work / "prefix"),
            "WINEDEBUG": "-all",
            # Wine asks its mount manager about every file that is looked at, which makes each import three times as slow.
            "WINEDLLOVERRIDES": "mscoree,mshtml,mountmgr.sys=;ucrtbase=n,b",
            "WINEPATH": f"{windows_path(self.python)};{windows_path(self.python / 'Library/bin')}",
            "PYTHONPATH": f"{windows_path(ROOT / 'node')};{windows_path(ROOT / 'protocol')}",
            "KITH_CACHE": windows_path(prepared_folder(DEFAULT_MODEL).parents[1]),  # the models that Linux has prepared
            "PYTHONPYCACHEPREFIX": windows_path(self.work / "bytecode"),
            "ORT_DISABLE_TELEMETRY": "1",
            "HF_HUB_ETAG_TIMEOUT": "600",  # Linux may have one of years, which Windows' sockets refuse
        }

    def prepare(self):
        if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
            sys.exit(f"Install {', '.join(missing)} first. See docs/contributing.md.")
        self.work.mkdir(parents=True, exist_ok=True)
        if not self.python.exists():
            create = ["micromamba", "create", "-qy", "-p", self.python, "-c", "conda-forge", "--platform", "win-64"]
            subprocess.run([*create, "python=3.12"], check=True)
        self._install_packages()
        compiler = ["x86_64-w64-mingw32-gcc", "-shared", "-xc", "-", "-ladvapi32"]
        subprocess.run(
            [*compiler, "-o", self.python / "bcryptprimitives.dll"], input=_RANDOM_LIBRARY.encode(), check=True
        )
        if not (self.work / "prefix").exists():
            interfaces = r"HKLM\SYSTEM\CurrentControlSet\Services\Tcpip\Parameters\Interfaces"
            self._set_up("winecfg", "-v", "win10")
            self._set_up("reg", "add", interfaces, "/f")
        # Unlike Windows, Wine would say that a name with a dot before it is hidden.
        self._set_up("reg", "add", r"HKCU\Software\Wine", "/v", "ShowDotFiles", "/d", "Y", "/f")
        return self

    def run(self, *arguments):
        """Windows Python's exit code. Its output comes through a pipe, since Wine makes a poor console of a file."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen([*self.command, *arguments], cwd=ROOT, env=self.environment, **pipes) as python:
            while printed := python.stdout.read1():
                os.write(1, printed)
        return python.returncode

    def _set_up(self, *command):
        nowhere = dict.fromkeys(
            ("stdin", "stdout", "stderr"), subprocess.DEVNULL
        )  # Wine's server would keep a pipe open
        subprocess.run(["wine", *command], env=self.environment, check=True, **nowhere)

    def _install_packages(self):
        project, packages = (
            tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8")),
            self.python / "Lib/site-packages",
        )
        for_tests = [each for each in project["dependency-groups"]["dev"] if not each.startswith(_CHECKERS)]
        for_tests.append("pytest-timeout>=2.4,<3")
        install = ["uv", "pip", "install", "-q", "--python-platform", "windows", "--python-version", "3.12"]
        subprocess.run(
            [*install, "--target", packages, *project["project"]["dependencies"], *for_tests], cwd=ROOT, check=True
        )
        (packages / "sitecustomize.py").write_text(_AT_START)
