"""Read a file again and again, as a server does for each request."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .locks import fold_journal
from .repository import Repository

_copies: dict[Path, Repository] = {}
_one_at_a_time = threading.RLock()


@contextmanager
def reading(path: str | Path) -> Iterator[Repository]:
    """A reader that sees the latest commit, and holds nothing of the file open afterwards.

    A file of an earlier release is read through a migrated copy, which takes seconds to make. So
    that copy is kept until the file changes, and threads take turns at it.
    """
    real = Path(path).resolve()
    with _one_at_a_time:
        repository = _copies.pop(real, None)
        if repository and not repository.database.is_current_copy:
            repository.close()
            repository = None
        repository = repository or Repository.read(path)
        if repository.database.is_current_copy:
            _copies[real] = repository
            try:
                yield repository
            finally:
                repository.database.let_go()
                fold_journal(real)  # as closing would, and a kept copy may never be closed
            return
    with repository:
        yield repository
