"""The folder of compiled kernels, which several processes may fill at once."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numba
from numba.core import config
from platformdirs import user_cache_dir
from xxhash import xxh3_64_hexdigest

from ...domains import sparse, terms

if TYPE_CHECKING:
    from filelock import BaseFileLock

_config: Any = config
_BUILT_IN = sparse, terms
"""Modules without a kernel, whose tuples and constants are compiled into those that use them."""
_EVERYTHING = "everything"


class KernelCache:
    """numba reads and writes the kernels. This says which work is done, and who is doing it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def for_this_code(cls) -> "KernelCache | None":
        """None if it cannot be written, and then every process has to compile for itself."""
        folder = Path(_config.CACHE_DIR or user_cache_dir("tourtrust"), _version())
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        return cls(folder) if os.access(folder, os.W_OK) else None

    def lock(self, work: str) -> "BaseFileLock":
        """For the process that does some work. The system frees it if that process dies."""
        from filelock import FileLock

        return FileLock(self.folder / f"{work}.lock")

    def is_done(self, work: str = _EVERYTHING) -> bool:
        return (self.folder / f"{work}.done").exists()

    def mark_done(self, work: str = _EVERYTHING) -> None:
        (self.folder / f"{work}.done").touch()

    def size(self) -> int:
        """How many kernels it holds. numba keeps an index file for each."""
        return len(list(self.folder.glob("*/*.nbi")))


def _version() -> str:
    # numba only notices edits to a kernel's own file, not to the kernels that it calls.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    kernels = b"".join(text for text in sources if b"@kernel" in text)
    kernels += b"".join(Path(str(module.__file__)).read_bytes() for module in _BUILT_IN)
    # numba keeps installs and versions apart anyway, and each has to be filled by itself.
    install = f"{__file__} {numba.__version__} {sys.version}".encode()
    return xxh3_64_hexdigest(kernels + install)
