"""Long work in the daemon: each job runs in its turn, reports its progress, and can be cancelled."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from msgspec import Struct

from kith.errors import ConflictError, ConsentError, KithError, NotFoundError
from kith.support.progress import Progress

_JOBS_KEPT = 100
_MOST_WAITING = 100
_MOST_RUNNING = 2

log = logging.getLogger("kith")


class CancelledError(Exception):
    """Raised inside work, through its progress callback, to stop it."""


class Problem(Struct, frozen=True, omit_defaults=True):
    """An error, as a job or a reply reports it."""

    code: str
    message: str
    consent: bool = False  # the same request with `"yes": true` would go ahead

    @classmethod
    def of(cls, error: KithError) -> "Problem":
        return cls(error.code, str(error).encode(errors="replace").decode(), isinstance(error, ConsentError))


class Job(Struct):
    id: str
    kind: str
    stores: list[str] = []  # those that it works on; none means all
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    stage: str = ""
    done: int = 0
    total: int = 0
    result: Any = None
    error: Problem | None = None

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")


class JobList(Struct, frozen=True):
    jobs: list[Job]


class _Control:
    """How other threads follow a job and stop it."""

    def __init__(self) -> None:
        self.cancelled = threading.Event()
        self.under_way = threading.Event()  # it has reported progress, or has ended


class Jobs:
    """Work starts at once, so that it can check its request, and waits for its turn when it first reports progress."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._controls: dict[str, _Control] = {}
        self._runner = ThreadPoolExecutor(_MOST_WAITING, "job")
        self._turns = threading.Semaphore(_MOST_RUNNING)
        self._lock = threading.Lock()
        self.paused: frozenset[str] = frozenset()  # stores that the daemon does not read or embed unasked

    def start(self, kind: str, work: Callable[[Progress], object], stores: Sequence[str] = ()) -> Job:
        job, control = Job(os.urandom(8).hex(), kind, list(stores)), _Control()
        with self._lock:
            finished = [each.id for each in self._jobs.values() if each.finished]
            if len(self._jobs) - len(finished) >= _MOST_WAITING:
                raise ConflictError(f"{_MOST_WAITING} jobs are waiting already. Try again when some are done.")
            for id in finished[:-_JOBS_KEPT]:
                del self._jobs[id], self._controls[id]
            self._jobs[job.id], self._controls[job.id] = job, control
        self._runner.submit(self._run, job, control, work)
        return job

    def start_if_agreed(self, kind: str, work: Callable[[Progress], object], stores: Sequence[str] = ()) -> Job:
        """Start work that may ask for consent, which it does before any progress. If it asks, there is no job."""
        job = self.start(kind, work, stores)
        self._controls[job.id].under_way.wait()
        if job.error and job.error.consent:
            with self._lock:
                del self._jobs[job.id], self._controls[job.id]
            raise ConsentError(job.error.message)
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
        self._controls[id].cancelled.set()
        return job

    def pause(self, stores: list[str], paused: bool = True) -> None:
        """Stop, or take up again, the daemon's own work on stores. A restart takes it all up again."""
        with self._lock:
            self.paused = self.paused.union(stores) if paused else self.paused.difference(stores)

    def close(self) -> None:
        for control in list(self._controls.values()):
            control.cancelled.set()
        self._runner.shutdown(wait=False, cancel_futures=True)

    def _run(self, job: Job, control: _Control, work: Callable[[Progress], object]) -> None:
        has_turn = False

        def progress(stage: str, done: int, total: int) -> None:
            nonlocal has_turn
            control.under_way.set()
            while not has_turn and not control.cancelled.is_set():
                has_turn = self._turns.acquire(timeout=0.1)
            if control.cancelled.is_set():
                raise CancelledError
            job.state, job.stage, job.done, job.total = "running", stage, done, total

        try:
            job.result, job.state = work(progress), "done"
        except CancelledError:
            job.state = "cancelled"
        except KithError as error:
            job.error, job.state = Problem.of(error), "failed"
        except Exception as error:
            log.exception("The job %s failed", job.kind)
            job.error, job.state = Problem("internal", f"kith failed ({error!r})."), "failed"
        finally:
            control.under_way.set()
            if has_turn:
                self._turns.release()
