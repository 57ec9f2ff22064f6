"""Runs a command in a terminal. Arguments: the keys to press, one for each question, and the command."""

import os
import pty
import sys

keys = list(sys.argv[1])
child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[2], sys.argv[2:])

unanswered = b""
while True:
    try:
        output = os.read(terminal, 4096)
    except OSError:
        break
    if not output:
        break
    sys.stdout.buffer.write(output)
    unanswered += output
    if b"asking? " in unanswered:
        unanswered = b""
        # A control key means something else until the program reads keys one by one.
        while pty.tty.tcgetattr(terminal)[3] & pty.tty.ICANON:
            os.sched_yield()
        os.write(terminal, (keys.pop(0) if keys else "q").encode())
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
