"""Publishes and promotes again and again, in a child that is killed a little later each time.

Usage: python killed_publisher.py SOURCE_STORE TARGET_STORE LINES_BETWEEN_KILLS
"""

import itertools
import os
import signal
import sys

import s3fs  # noqa: F401  Imported once here, and not by each child.

from triagist.store import Store


def die_at(line):
    lines = itertools.count()

    def trace(frame, event, argument):
        if frame.f_code.co_name not in ("write", "_write_to_disk"):
            return None
        if frame.f_globals["__name__"] == "triagist.store.files" and next(lines) == line:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)


if __name__ == "__main__":
    source, target, step = sys.argv[1:]
    model = Store(source).load()
    for kills, line in enumerate(itertools.count(0, int(step))):
        if (child := os.fork()) == 0:
            die_at(line)
            store = Store(target)
            store.promote(store.publish(model.manifest, model.pack()).version)
            os._exit(0)
        if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            print(kills)
            sys.exit(code)
