import math
import os
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from wayfinder.runtime.run.executors import ExecutorClosed, JobLost, ProcessExecutor
from wayfinder.runtime.run.pool import run_jobs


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
    with closing(ProcessExecutor()) as executor:
        first = executor.call(os.getpid)
        child = executor.call(
            eval, f"__import__('subprocess').Popen({[sys.executable, '-c', 'import time; time.sleep(99)']}).pid"
        )
        psutil.Process(first).kill()
        assert executor.call(os.getpid) != first and has_ended(child)
        assert executor.call(print, "not a reply") is None
        with pytest.raises(JobLost):
            executor.call(os._exit, 1)
    with pytest.raises(ExecutorClosed):
        executor.call(os.getpid)


def test_an_executor_ends_with_a_parent_that_is_killed():
    script = """if True:
        import os, time
        from wayfinder.runtime.run.executors import ProcessExecutor
        executor = ProcessExecutor()
        print(executor.call(os.getpid), flush=True)
        executor.call(time.sleep, 99)
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        executor = int(parent.stdout.readline())
        parent.kill()
    assert any(has_ended(executor) for _ in range(10))
