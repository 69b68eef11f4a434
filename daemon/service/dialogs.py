"""Windows' own message boxes, for when there is neither a console nor a page."""

import ctypes
import sys

_WARNING, _YES_OR_NO, _IN_FRONT, _YES = 0x30, 0x04, 0x10000, 6


def _box(message: str, buttons: int) -> int:
    if sys.platform != "win32":
        print(message, file=sys.stderr)
        return 0
    style = buttons | _WARNING | _IN_FRONT
    return int(ctypes.windll.user32.MessageBoxW(None, message, "organoid-watch", style))


def tell(message: str) -> None:
    """Waits until it is closed."""
    _box(message, 0)


def confirms(question: str) -> bool:
    return _box(question, _YES_OR_NO) == _YES
