"""Long work in the daemon: each job runs in its turn, reports its progress, and can be cancelled."""

import os
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from msgspec import Struct

from kith.errors import ConflictError, KithError, NotFoundError
from kith.support.progress import Progress

_JOBS_KEPT = 100
_MOST_WAITING = 100


class CancelledError(Exception):
    """Raised inside work, through its progress callback, to stop it."""


class Job(Struct):
    id: str
    kind: str
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    stage: str = ""
    done: int = 0
    total: int = 0
    result: Any = None
    error: dict[str, str] | None = None

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")


class JobList(Struct, frozen=True):
    jobs: list[Job]


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._cancelled: set[str] = set()
        self._runner = ThreadPoolExecutor(2, "job")
        self._lock = threading.Lock()

    def start(self, kind: str, work: Callable[[Progress], object]) -> Job:
        job = Job(os.urandom(8).hex(), kind)
        with self._lock:
            finished = [each.id for each in self._jobs.values() if each.finished]
            if len(self._jobs) - len(finished) >= _MOST_WAITING:
                raise ConflictError(f"{_MOST_WAITING} jobs are waiting already. Try again when some are done.")
            for id in finished[:-_JOBS_KEPT]:
                del self._jobs[id]
                self._cancelled.discard(id)
            self._jobs[job.id] = job
        self._runner.submit(self._run, job, work)
        return job

    def list_jobs(self) -> JobList:
        """Jobs that wait or run, and the latest that have finished."""
        return JobList(list(self._jobs.values()))

    def get_job(self, id: str) -> Job:
        """A job's state and progress, and its result once it is done."""
        if job := self._jobs.get(id):
            return job
        raise NotFoundError("There is no such job. See /v1/jobs.")

    def cancel_job(self, id: str) -> Job:
        """Stop a job at its next step. What it has done so far is kept."""
        job = self.get_job(id)
        self._cancelled.add(id)
        return job

    def close(self) -> None:
        self._cancelled.update(self._jobs)
        self._runner.shutdown(wait=False, cancel_futures=True)

    def _run(self, job: Job, work: Callable[[Progress], object]) -> None:
        def progress(stage: str, done: int, total: int) -> None:
            if job.id in self._cancelled:
                raise CancelledError
            job.state, job.stage, job.done, job.total = "running", stage, done, total

        try:
            progress("", 0, 0)
            job.result, job.state = work(progress), "done"
        except CancelledError:
            job.state = "cancelled"
        except KithError as error:
            job.error, job.state = {"code": error.code, "message": str(error)}, "failed"
        except Exception as error:
            traceback.print_exc(file=sys.stderr)
            job.error, job.state = {"code": "internal", "message": f"kith failed ({error!r})."}, "failed"
