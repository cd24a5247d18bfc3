"""It prints `ready` when the daemon is to be killed, and goes on once another answers."""

import os

from e2b import NotFoundException, Sandbox
from expect import WATCH, count_of, eventually, raises, same

sandbox = Sandbox.create(metadata={"kept": "yes"})
command = sandbox.commands.run(
    "read line; echo got $line", background=True, stdin=True, timeout=0
)
watcher = sandbox.files.watch_dir("")
print("ready", flush=True)
eventually(lambda: os.path.exists("restarted"))

same([info.metadata for info in Sandbox.list().next_items()], [{"kept": "yes"}])
same([listed.pid for listed in sandbox.commands.list()], [command.pid])
again = Sandbox.connect(sandbox.sandbox_id).commands.connect(command.pid)
again.send_stdin("it\n")
same(again.wait().stdout, "got it\n")
with raises(NotFoundException, "ends with the daemon"):
    watcher.get_new_events()
eventually(lambda: count_of(sandbox, WATCH) == 0)
