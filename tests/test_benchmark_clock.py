"""The benchmarks' figures are only as good as their clock."""

import sys

import pytest

from benchmarks.measure import in_turns

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="turns are taken by POSIX signals")


def spinning(seconds):
    code = f"import time\nwhile time.process_time() < {seconds}: pass\nprint('spun', {seconds})"
    return [sys.executable, "-S", "-c", code]


def test_a_short_reference_is_repeated_and_a_long_one_is_finished():
    cost, (short, long) = in_turns(spinning(0.8), [lambda: spinning(0.05), lambda: spinning(1.5)])
    assert (cost.output.strip(), [each.output.strip() for each in long]) == ("spun 0.8", ["spun 1.5"])
    assert len(short) > 1
    assert 0.79 < cost.cpu_seconds < 1.5 <= long[0].cpu_seconds + 0.01


def test_a_command_that_fails_ends_the_benchmark():
    with pytest.raises(SystemExit, match="no such cohort"):
        in_turns(spinning(5), [lambda: [sys.executable, "-c", "exit('no such cohort')"]])
