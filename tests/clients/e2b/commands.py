"""Commands and terminals. The one argument is a root folder with busybox, and no bash."""

import sys

from e2b import (
    CommandExitException,
    NotFoundException,
    PtySize,
    Sandbox,
    SandboxException,
    TimeoutException,
)
from expect import count_of, eventually, raises, same

sandbox = Sandbox.create(envs={"A": "sandbox", "B": "sandbox"})
run = sandbox.commands.run

result = run("echo $A $B; pwd; echo é >&2", envs={"B": "command"}, cwd="/tmp")
same(
    (result.stdout, result.stderr, result.exit_code),
    ("sandbox command\n/tmp\n", "é\n", 0),
)
same(run("echo hi >/home/user/note; cat note", user="user").stdout, "hi\n")
same(run("yes € | head -n 800000").stdout, "€\n" * 800000)
same(
    (run("cat").stdout, run("").stdout, run("sleep 99 & echo left").stdout),
    ("", "", "left\n"),
)
with raises(CommandExitException, "code 3", "bash: line 2: nothing"):
    run("true\nnothing; exit 3")
with raises(SandboxException, "no folder /nowhere"):
    run("true", cwd="/nowhere")
with raises(SandboxException, "does not support acting as the user mallory"):
    run("true", user="mallory")
with raises(TimeoutException):
    run("sleep 901 & sleep 901", timeout=1)
eventually(lambda: count_of(sandbox, "sleep 901") == 0)

reader = run("cat", background=True, stdin=True, envs={"C": "c"}, cwd="/tmp")
reader.send_stdin("one ")
sandbox.commands.stream_input(reader.pid, ["two ", b"three"])
(listed,) = sandbox.commands.list()
same(
    (listed.pid, listed.args, listed.envs, listed.cwd),
    (reader.pid, ["-l", "-c", "cat"], {"C": "c"}, "/tmp"),
)
reader.close_stdin()
same(reader.wait().stdout, "one two three")

# It goes on without its client. A long one is listed with its start.
first = run("read line; echo got $line # " + "x" * 9000, background=True, stdin=True)
first.disconnect()
assert sandbox.commands.list()[0].args[2].startswith("read line")
again = sandbox.commands.connect(first.pid)
again.send_stdin("it\n")
same(again.wait().stdout, "got it\n")

sleeper = run("sleep 902 & sleep 902", background=True)
with raises(SandboxException, "stdin is not open"):
    sleeper.send_stdin("x")
same(sleeper.kill(), True)
with raises(CommandExitException, "137"):
    sleeper.wait()
same(
    (sleeper.kill(), sandbox.commands.kill(1), count_of(sandbox, "sleep 902")),
    (False, False, 0),
)
with raises(NotFoundException):
    sandbox.commands.connect(99999)


def type_into(sandbox, line):
    terminal, shown = sandbox.pty.create(PtySize(rows=24, cols=80)), []
    sandbox.pty.resize(terminal.pid, PtySize(rows=31, cols=101))
    terminal.disconnect()
    terminal = sandbox.pty.connect(terminal.pid)
    sandbox.pty.send_stdin(terminal.pid, f"{line}; exit\n".encode())
    terminal.wait(on_pty=shown.append)
    return b"".join(shown).decode()


# A profile may add to PATH, and cannot lose it.
path = run("echo $PATH").stdout.strip()
sandbox.files.write("~/.profile", "PATH=/from/profile:/usr/bin; export READ=yes")
same(
    run("echo $READ $PATH; env | grep -c SOUNDSTAGE_; true").stdout,
    f"yes /from/profile:{path}\n0\n",
)
shown = type_into(sandbox, "stty size; echo $READ $PATH")
assert "31 101" in shown and f"yes /from/profile:{path}" in shown, shown

bare = Sandbox.create(sys.argv[1], envs={"PATH": "/mine:/bin"})
same(bare.commands.run("echo $0 $PATH", cwd="/home/user").stdout, "sh /mine:/bin\n")
assert "42 /mine:/bin" in type_into(bare, "echo $((6 * 7)) $PATH")
