"""A child process whose output is a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import re
import select
import struct
import termios
import textwrap

from support import start_python

# A test runner may have started with Ctrl-C ignored.
PRELUDE = """
import os, signal, sys
import numpy as np, sparsa
signal.signal(signal.SIGINT, signal.default_int_handler)
"""


class Terminal:
    """`streams` are those of the script that go to the terminal."""

    def __init__(self, script, *arguments, columns=80, streams=("stderr",), **variables):
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        code = PRELUDE + textwrap.dedent(script)
        self.process = start_python(
            "-c", code, *arguments, streams=dict.fromkeys(streams, theirs), **variables
        )
        os.close(theirs)
        self.text = ""

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.communicate()
        os.close(self._ours)

    def _read(self):
        assert select.select([self._ours], [], [], 180)[0], f"nothing came after {self.text!r}"
        more = b""
        with contextlib.suppress(OSError):  # the child has hung up
            more = os.read(self._ours, 1 << 16)
        self.text += more.decode()
        return bool(more)

    def wait_for(self, pattern):
        while not (match := re.search(pattern, self.text)):
            assert self._read(), f"{pattern!r} is not in {self.text!r}"
        return match

    def finish(self):
        """The exit status."""
        while self._read():
            pass
        return self.process.wait()

    def screen(self):
        """The lines that are left to see."""
        lines = []
        for written in self.text.split("\n"):
            line = ""
            for part in written.split("\r"):
                line = part + line[len(part) :]
            lines.append(line.rstrip())
        return [line for line in lines if line]
