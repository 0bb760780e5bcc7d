"""Where independent runs are performed: on this computer's cores, or on a Dask cluster."""

import contextlib
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ifdd_ros.errors import InputError, require

R = TypeVar("R")
_CONNECT_SECONDS = 10


def pool_for(
    perform: Callable[..., R], workers: int | None, scheduler: str | None
) -> contextlib.AbstractContextManager[Callable[[Any], Future[R]]]:
    """Gives a function that submits a job. `perform` takes the job and, if it likes, a `report`."""
    return _cluster(perform, scheduler) if scheduler else _cores(perform, workers)


@contextlib.contextmanager
def _cores(perform: Callable[..., R], workers: int | None) -> Iterator[Callable[[Any], Future[R]]]:
    """Threads: the compiled loop holds no lock, and they compile it once between them."""
    stopping = threading.Event()

    def check(_: int) -> None:
        if stopping.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(workers or os.cpu_count())
    try:
        yield lambda job: pool.submit(perform, job, report=check)
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def _cluster(perform: Callable[..., R], address: str) -> Iterator[Callable[[Any], Future[R]]]:
    """If a worker dies, the scheduler gives its runs to another."""
    distributed = require("distributed", extra="dask")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs pages of tracebacks
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: {error}") from error
    with client:
        if not client.nthreads():
            print(f"ifdd-ros: waiting for a worker to join {address}", file=sys.stderr)
        executor = client.get_executor(pure=False)
        try:
            yield lambda job: executor.submit(perform, job)
        except (CancelledError, distributed.KilledWorker) as error:
            raise InputError(
                f"--scheduler {address}: the cluster lost a run ({error!r}): give the command again"
            ) from error
