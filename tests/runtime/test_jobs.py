import math
import os
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from wayfinder.runtime.jobs import JobLost, LaneClosed, ProcessLane, run_jobs


def has_ended(pid):
    try:
        psutil.Process(pid).wait(2)
    except psutil.NoSuchProcess:
        return True
    except psutil.TimeoutExpired:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_every_item_is_answered_and_a_bug_ends_the_run():
    assert dict(run_jobs(math.sqrt, [1, 4, 9], jobs=2)) == {1: 1, 4: 2, 9: 3}
    with pytest.raises(ValueError):
        list(run_jobs(math.sqrt, [-1], jobs=1))


def test_a_killed_process_is_replaced_and_leaves_no_child():
    with closing(ProcessLane()) as lane:
        first = lane.call(os.getpid)
        child = lane.call(
            eval, f"__import__('subprocess').Popen({[sys.executable, '-c', 'import time; time.sleep(99)']}).pid"
        )
        psutil.Process(first).kill()
        assert lane.call(os.getpid) != first and has_ended(child)
        assert lane.call(print, "not a reply") is None
        with pytest.raises(JobLost):
            lane.call(os._exit, 1)
    with pytest.raises(LaneClosed):
        lane.call(os.getpid)


def test_a_lane_ends_with_a_parent_that_is_killed():
    script = """if True:
        import os, time
        from wayfinder.runtime.jobs import ProcessLane
        lane = ProcessLane()
        print(lane.call(os.getpid), flush=True)
        lane.call(time.sleep, 99)
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        lane = int(parent.stdout.readline())
        parent.kill()
    assert any(has_ended(lane) for _ in range(10))
