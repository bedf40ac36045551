"""One BLAS thread: on matrices this small more cost time, and they would make rounding vary."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController


class _Limit:
    """The limit is global to the process, so overlapping runs share it and the last one lifts it."""

    def __init__(self) -> None:
        self.libraries = ThreadpoolController().select(user_api="blas")
        self.original = self.libraries.limit()
        self.lock, self.users = Lock(), 0


_limit = cache(_Limit)


@contextmanager
def single_threaded() -> Iterator[None]:
    limit = _limit()
    with limit.lock:
        if limit.users == 0:
            limit.original = limit.libraries.limit(limits=1)
        limit.users += 1
    try:
        yield
    finally:
        with limit.lock:
            limit.users -= 1
            if limit.users == 0:
                limit.original.restore_original_limits()
