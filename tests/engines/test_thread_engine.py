import io
import os
import signal
import subprocess
import sys
from threading import Barrier

import numpy as np
import pytest

from mdr_spark.engines import progress
from mdr_spark.engines.folder import Folder
from mdr_spark.engines.stage import Stage
from mdr_spark.engines.threads import ThreadEngine
from mdr_spark.errors import UserError


def square(task):
    return {"square": np.array(task**2)}


@pytest.mark.parametrize(("threads", "count"), [(1, 12), (5, 12), (5, 0)])
def test_results_come_in_task_order(tmp_path, threads, count):
    results = ThreadEngine(threads).run(Stage("squares", count, square), Folder(tmp_path))
    assert [each["square"] for each in results] == [task**2 for task in range(count)]


def test_tasks_run_side_by_side(tmp_path):
    meeting = Barrier(3, timeout=60)
    results = ThreadEngine(3).run(Stage("meet", 3, lambda _: {"place": np.array(meeting.wait())}), Folder(tmp_path))
    assert sorted(each["place"] for each in results) == [0, 1, 2]


@pytest.mark.parametrize("error", [UserError, IndexError])
def test_a_failure_stops_the_stage_and_a_repeat_runs_only_what_is_left(tmp_path, capsys, error):
    ran = []

    def fail_once(task):
        ran.append(task)
        if ran == [0, 1, 2]:
            raise error("bad input")
        return square(task)

    stage, engine = Stage("squares", 5, fail_once), ThreadEngine(1, quiet=False)
    with pytest.raises(error, match="bad input"):
        engine.run(stage, Folder(tmp_path))
    assert [each["square"] for each in engine.run(stage, Folder(tmp_path))] == [0, 1, 4, 9, 16]
    assert ran == [0, 1, 2, 2, 3, 4]
    assert "resuming, 2 of 5 tasks" in capsys.readouterr().err


def test_as_many_tasks_of_another_plan_are_not_taken_for_done(tmp_path):
    def run(plan, seconds):
        stage = Stage("search", 2, lambda _: {"plan": np.array(plan)}, seconds)
        return [each["plan"] for each in ThreadEngine(1).run(stage, Folder(tmp_path))]

    assert run("first", [1, 2]) == run("the same", [1, 2]) == ["first"] * 2
    assert run("other", [2, 1]) == ["other"] * 2


def test_quiet_shows_nothing(tmp_path, capsys):
    ThreadEngine(2, quiet=True).run(Stage("squares", 3, square), Folder(tmp_path))
    assert capsys.readouterr() == ("", "")


def test_a_log_gets_plain_lines_whose_time_left_follows_the_cost_done_in_this_attempt(monkeypatch, capsys):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    with progress.Progress("search", np.array([5.0, 1, 1, 3]), [0], quiet=False) as shown:
        for now[0], finished in ((1, []), (60, [1]), (61, [1, 2])):
            shown.update(finished)
    assert capsys.readouterr().err.splitlines()[1:] == [
        "search: 60%, 2/4 tasks, 01:00 elapsed, 04:00 left",
        "search: 100%, 4/4 tasks, 01:01 elapsed",
    ]


def test_a_terminal_gets_a_bar_that_is_redrawn_in_place(tmp_path, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    ThreadEngine(1, quiet=False).run(Stage("squares", 3, square), Folder(tmp_path))
    first, *_, last = sys.stderr.getvalue().lstrip("\r").split("\r")
    assert first.startswith(f"squares |{' ' * 24}| 0%, 0/3 tasks")
    assert "| 100%, 3/3 tasks" in last
    assert sys.stderr.getvalue().count("\n") == 1


ENDLESS = """
import signal, sys, threading
from mdr_spark.engines.folder import Folder
from mdr_spark.engines.stage import Stage
from mdr_spark.engines.threads import ThreadEngine
signal.signal(signal.SIGINT, signal.default_int_handler)
def endless(task):
    print("running", flush=True)
    threading.Event().wait()
ThreadEngine(1).run(Stage("endless", 2, endless), Folder(sys.argv[1]))
"""


def test_ctrl_c_does_not_wait_for_a_running_task(tmp_path):
    with subprocess.Popen([sys.executable, "-c", ENDLESS, tmp_path], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            os.kill(process.pid, signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()
