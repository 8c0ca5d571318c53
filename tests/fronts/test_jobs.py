"""The daemon's jobs: turns, cancelling, and consent."""

import threading
from contextlib import closing

import pytest

from kith.daemon.jobs import Jobs
from kith.errors import ConsentError
from tests.homes import wait_for


@pytest.fixture
def jobs():
    with closing(Jobs()) as jobs:
        yield jobs


def occupy(jobs, release):
    """Fill both turns until `release` is set."""
    busy = [jobs.start("busy", lambda progress: (progress("working", 0, 1), release.wait())) for _ in range(2)]
    wait_for(lambda: all(job.state == "running" for job in busy))


def test_work_that_asks_for_consent_is_refused_at_once_and_leaves_no_job_even_when_others_run(jobs):
    def work(progress):
        raise ConsentError("bob would read it.")

    occupy(jobs, release := threading.Event())
    try:
        with pytest.raises(ConsentError, match="bob would read it"):
            jobs.start_if_agreed("add", work)
        assert [job.kind for job in jobs.list_jobs().jobs] == ["busy", "busy"]
    finally:
        release.set()


def test_a_third_job_waits_its_turn_and_can_be_cancelled_meanwhile(jobs):
    occupy(jobs, release := threading.Event())
    waiting, dropped = (jobs.start_if_agreed("add", lambda progress: progress("reading", 0, 1)) for _ in range(2))
    state = waiting.state
    jobs.cancel_job(dropped.id)
    wait_for(lambda: dropped.finished)
    release.set()
    wait_for(lambda: waiting.finished)
    assert state == "queued"
    assert dropped.state == "cancelled"
    assert waiting.state == "done"
