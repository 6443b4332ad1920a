"""Makes untrusted text safe on a terminal, with the escapes of the library's own reports."""

from __future__ import annotations

import re

# Controls, line separators and direction overrides, which can disguise the text around them, and
# the surrogates that stand for bytes which are not UTF-8.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def _escape_character(match: re.Match[str]) -> str:
    code = ord(match[0])
    if match[0] == "\n":
        return r"\n"
    if code < 0x80 or 0xDC80 <= code <= 0xDCFF:
        return rf"\x{code & 0xFF:02x}"
    return rf"\u{code:04x}"


def escaped(text: str) -> str:
    return _UNSAFE.sub(_escape_character, text)


def quoted(text: str) -> str:
    return '"' + escaped(re.sub(r'["\\]', r"\\\g<0>", text)) + '"'
