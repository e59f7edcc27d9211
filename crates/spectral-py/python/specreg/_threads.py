"""How many threads `n_jobs` means."""

import functools
import numbers
import os

import joblib

_cores = functools.cache(joblib.cpu_count)


def threads(n_jobs: int | None) -> int:
    """As in joblib, but None means all cores, or fewer if `OMP_NUM_THREADS` says so.

    joblib sets that variable in its workers, so that together they use each core once.
    """
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return int(min(int(limit), _cores()) if limit.isdecimal() and int(limit) else _cores())
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs is {n_jobs!r}, but must be None or an integer other than 0")
    return int(n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs))
