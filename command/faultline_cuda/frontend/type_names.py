"""Classifies a type by its spelling alone."""

from __future__ import annotations

import re
from collections.abc import Iterable

QUALIFIERS = frozenset(
    {"const", "volatile", "constexpr", "static", "std", "cuda", "at", "c10", "::", "&", "&&"}
)
NUMBER = re.compile(
    r"bool|char|short|int|long|signed|unsigned|float|double|u?int\d+_t|u?intptr_t|s?size_t"
    r"|ptrdiff_t|u?int|ulong|ushort|uchar|dim3|(__)?half2?|(__)?nv_bfloat162?|Half|BFloat16"
    r"|(u?(char|short|int|long|longlong)|float|double)[1-4]"
)


def names_a_number(words: Iterable[str]) -> bool:
    """Whether the type is a number or one of CUDA's vectors, and so holds no pointer."""
    names = [word for word in words if word not in QUALIFIERS]
    return bool(names) and all(NUMBER.fullmatch(name) for name in names)


def names_a_vector(words: Iterable[str]) -> bool:
    """Whether the type is a CUDA vector such as float4, to which no number converts."""
    names = [word for word in words if word not in QUALIFIERS]
    return names_a_number(names) and names[-1].endswith(("2", "3", "4")) and names[-1] != "dim3"
