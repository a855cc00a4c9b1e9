"""Zstandard, for the bulky values of a file."""

import zstandard

from ..common.errors import InputError

_LEVEL = 1
"""Higher levels take twice the time, and make these values hardly any smaller."""


def compressed(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(_LEVEL, write_checksum=True).compress(data)


def decompressed(stored: bytes) -> bytes:
    try:
        return zstandard.decompress(stored)
    # Damage can also change the size that a value claims to have, or its type.
    except zstandard.ZstdError, MemoryError, OverflowError, TypeError:
        raise InputError("The database is damaged: a stored value fails its checksum.") from None
