"""Threads, forks, Ctrl-C, and what is left running."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest
import tablebayes
from tablebayes import Model


def children() -> set[psutil.Process]:
    return set(psutil.Process().children())


def open_with_child(path: str) -> tuple[Model, psutil.Process]:
    before = children()
    model = tablebayes.open(path)
    (child,) = children() - before
    return model, child


def test_one_process_answers_every_thread(model: Model, customers: pd.DataFrame) -> None:
    before = children()
    with ThreadPoolExecutor(8) as pool:
        counts = list(pool.map(lambda n: model.query("count(*)", f"tenure <= {n}").value, range(1, 73)))
    assert counts == [(customers.tenure <= n).sum() for n in range(1, 73)]
    assert children() == before


def test_closing_or_dropping_a_model_ends_its_process(model: Model) -> None:
    closed, child = open_with_child(model.path)
    closed.close()
    assert not child.is_running()
    with pytest.raises(tablebayes.InputError, match="closed"):
        closed.query("count(*)")
    dropped, child = open_with_child(model.path)
    del dropped
    assert not child.is_running()


def test_a_model_keeps_its_run_when_its_process_is_replaced(tmp_path: Path) -> None:
    frame = pd.DataFrame({"x": [1, 2] * 50, "y": ["u", "v"] * 50})
    tablebayes.build(frame, out=tmp_path / "m.bn").close()
    model, child = open_with_child(str(tmp_path / "m.bn"))
    with model, tablebayes.build(frame.head(60), out=tmp_path / "m.bn") as newer:
        child.kill()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert (model.query("count(*)").value, newer.query("count(*)").value) == (100, 60)
        assert pickle.loads(pickle.dumps(model)).query("count(*)").value == 100


def test_ctrl_c_stops_a_question_and_the_next_gets_its_own_answer(model: Model) -> None:
    opened, child = open_with_child(model.path)
    child.suspend()
    with opened:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
            opened.query("count(*)", "senior = 1")
        assert not child.is_running()
        assert opened.query("count(*)").value == 4930


def test_ctrl_c_stops_a_build(tmp_path: Path) -> None:
    before = children()
    endless = "SELECT i % 7 AS a, i % 5 AS b FROM range(100000000000000) AS t(i) WHERE hash(i) = 1"
    with pytest.raises(KeyboardInterrupt):
        tablebayes.build(sql=endless, out=tmp_path / "m.bn", progress=lambda *_: signal.raise_signal(signal.SIGINT))
    assert children() == before
    assert not (tmp_path / "m.bn/current").exists()


FORKS = """
import multiprocessing, os, sys, tablebayes
model = tablebayes.build(sql="SELECT i % 10 AS x, i % 2 AS y FROM range(100) AS t(i)")
connection = model.connect()

def count(n):
    return model.query("count(*)", f"x <= {n}").value

with multiprocessing.get_context("fork").Pool(2) as pool:
    counts = pool.map_async(count, range(10))
    assert [count(n) for n in range(10)] == counts.get() == list(range(10, 101, 10))

if os.fork() == 0:
    try:
        model.connect()
    except tablebayes.Error as error:
        print(error)
    model.close()
    sys.exit()
assert os.wait()[1] == 0
assert count(0) == 10 and os.path.exists(model.path)
print(model.path)
"""


def test_forks_ask_and_exit_without_harm_to_the_parent() -> None:
    refusal, path = subprocess.check_output([sys.executable, "-c", FORKS], text=True, timeout=300).splitlines()
    assert "spawn" in refusal
    assert not Path(path).exists()


def test_no_process_outlives_a_killed_python(model: Model) -> None:
    script = "import sys, tablebayes; model = tablebayes.open(sys.argv[1]); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script, model.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        python.stdout.readline()
        (child,) = psutil.Process(python.pid).children()
        python.kill()
    deadline = time.monotonic() + 60
    while is_alive(child):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
