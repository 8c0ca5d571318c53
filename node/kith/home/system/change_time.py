"""When a file last changed in any way. Unlike its modification time, no program sets that back."""

import os
import sys

if sys.platform == "win32":
    import contextlib
    import ctypes
    import msvcrt

    import pywintypes
    import win32file

    from kith.home.system.disk import openable

    _READ_ATTRIBUTES, _SHARE_ALL = 0x80, 0x7
    _ITSELF = 0x00200000 | 0x00100000  # OPEN_REPARSE_POINT and OPEN_NO_RECALL: no link is followed, nothing downloaded
    _TICKS_BEFORE_1970 = 116_444_736 * 10**9  # of 100 ns, since 1601

    def changed_ns(file: str | bytes | int, status: os.stat_result) -> int:
        """Of a path or a descriptor. What Python calls `st_ctime` is here the time at which the file was made."""
        if isinstance(file, int):
            return _changed_ns(msvcrt.get_osfhandle(file))
        path = openable(os.fsdecode(file))
        try:
            handle = win32file.CreateFileW(path, _READ_ATTRIBUTES, _SHARE_ALL, None, win32file.OPEN_EXISTING, _ITSELF)
        except pywintypes.error:  # whoever reads it will say why
            return 0
        with contextlib.closing(handle):
            return _changed_ns(int(handle))

    def _changed_ns(handle: int) -> int:
        """0 on a drive that keeps no such time, as with FAT."""
        basic_info = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO, whose fourth field is ChangeTime
        ctypes.windll.kernel32.GetFileInformationByHandleEx(
            ctypes.c_void_p(handle), win32file.FileBasicInfo, basic_info, ctypes.sizeof(basic_info)
        )
        return max(basic_info[3] - _TICKS_BEFORE_1970, 0) * 100

else:

    def changed_ns(file: str | bytes | int, status: os.stat_result) -> int:
        return status.st_ctime_ns
