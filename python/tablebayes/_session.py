"""Keeps one child process for an open model, and puts questions to it over pipes.

The child holds the model in memory, so a question costs one line each way. It ends when its input closes, so it
cannot outlive Python. The pipes are unbuffered, which leaves a fork no half-written request and no held lock.
"""

import json
import operator
import os
import subprocess
import threading
import weakref
from collections.abc import Mapping
from typing import Any

from ._errors import BY_KIND, Error, InputError
from ._program import PROGRAM, failure


class _Child:
    def __init__(self, model: str) -> None:
        # A session of its own keeps Ctrl-C, which may be meant for other work, from reaching an idle child.
        self.process = subprocess.Popen(
            [PROGRAM, "pipe", "--json", "--quiet", "--", model],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self._requests, self._replies = self.process.stdin, self.process.stdout
        self.stop = weakref.finalize(self, _end, self.process)
        _children.add(self)

    def exchange(self, request: bytes) -> dict[str, Any]:
        """Sends a request, which may be empty, and reads one reply."""
        try:
            while request:
                request = request[self._requests.write(request) :]
            chunks = [self._read()]
            while not chunks[-1].endswith(b"\n"):
                chunks.append(self._read())
        except (BrokenPipeError, EOFError):
            self.stop()
            raise Error(f"the model's process ended with status {self.process.returncode}; ask again to restart it") from None
        except BaseException:
            # After Ctrl-C the reply is still to come, and would be taken for the next question's.
            self.stop()
            raise
        reply: dict[str, Any] = json.loads(b"".join(chunks))
        return reply

    def _read(self) -> bytes:
        chunk = self._replies.read(1 << 16)
        if not chunk:
            raise EOFError
        return chunk

    def disown(self) -> None:
        """Lets go, in a fork, of a child that belongs to the parent."""
        self.process.returncode = 0  # so that it is neither signalled nor waited for
        self.stop()


def _end(process: subprocess.Popen[bytes]) -> None:
    with process:  # closes the pipes, and waits
        process.kill()  # it only reads, so it has nothing to finish


class Session:
    """Answers from the run that was current when it began, even if its child has to be replaced."""

    def __init__(self, model: str) -> None:
        self.run = model
        self.description: dict[str, Any] = {}
        self._lock = threading.Lock()
        self._child: _Child | None = None
        self._is_closed = False
        _sessions.add(self)
        self._child = self._start()

    def _start(self) -> _Child:
        child = _Child(self.run)
        greeting = child.exchange(b"")
        if "error" in greeting:
            child.stop()
            raise failure(greeting)
        self.run, self.description = greeting["result"]["path"], greeting["result"]["description"]
        return child

    def check_open(self) -> None:
        if self._is_closed:
            raise InputError("the model is closed; open it again with tablebayes.open")

    def call(self, method: str, request: Mapping[str, Any]) -> dict[str, Any]:
        try:
            fields = {name: value for name, value in request.items() if value is not None}
            body = json.dumps(fields, default=operator.index)  # which takes NumPy's integers
        except TypeError:
            raise InputError('the parts of a question are text, as in given="age > 30", and its limit is a number') from None
        with self._lock:
            self.check_open()
            # The child is put back only with its reply read, so no interruption can leave the two out of step.
            child, self._child = self._child, None
            if child is None or child.process.poll() is not None:
                child = self._start()
            reply = child.exchange(f"{method} {body}\n".encode())
            self._child = child
        if "error" in reply:
            raise BY_KIND.get(reply["kind"], Error)(reply["error"])
        result: dict[str, Any] = reply["result"]
        return result

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._child is not None:
                self._child.stop()

    def forget_parent(self) -> None:
        """Readies a fork's copy to start a child of its own. Another thread may have held the lock."""
        self._lock = threading.Lock()
        self._child = None


_sessions: weakref.WeakSet[Session] = weakref.WeakSet()
_children: weakref.WeakSet[_Child] = weakref.WeakSet()


def _after_fork() -> None:
    for child in list(_children):
        child.disown()
    for session in _sessions:
        session.forget_parent()


os.register_at_fork(after_in_child=_after_fork)
