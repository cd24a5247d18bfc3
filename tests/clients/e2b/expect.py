"""What the scripts here assert with."""

import contextlib
import time


@contextlib.contextmanager
def raises(kind, *words):
    try:
        yield
    except kind as error:
        assert all(word in str(error) for word in words), str(error)
    else:
        raise AssertionError(f"no {kind.__name__} that says {words}")


def same(found, expected):
    assert found == expected, f"{found!r} is not {expected!r}"


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def count_of(sandbox, pattern):
    """How many of its processes have this in their arguments."""
    lines = sandbox.commands.run(
        r"cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' '; true"
    ).stdout
    return lines.count(pattern)


WATCH = '{"Watch"'
