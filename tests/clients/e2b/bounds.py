"""The daemon has a closed network, 1 GiB of memory for each sandbox, and a --max-lifetime of 200 s."""

from e2b import ALL_TRAFFIC, CommandExitException, Sandbox, SandboxException
from expect import raises, same

sandbox = Sandbox.create(memory_mb=128, cpu_count=1, allow_internet_access=True)
info = sandbox.get_info()
same((info.memory_mb, info.cpu_count, info.allow_internet_access), (128, 1, False))
same(round((info.end_at - info.started_at).total_seconds()), 200)
assert "network is closed" in sandbox.commands.run("curl -s public.test").stdout
try:
    sandbox.commands.run("python3 -c 'b\"x\" * (400 << 20)'")
    raise AssertionError("it had the memory")
except CommandExitException as error:
    same(error.error, "exit status 137: the sandbox ran out of memory")

for options, words in [
    ({"memory_mb": 2048}, "`memory`"),
    ({"cpu_count": 64}, "`cpus`"),
    ({"timeout": 201}, "--max-lifetime"),
    ({"network": {"allow_out": [ALL_TRAFFIC]}}, "`net`"),
    ({"network": {"allow_out": ["public.test"]}}, "--permit-host"),
    ({"template": "/etc"}, "--permit-path"),
]:
    with raises(SandboxException, "403", words):
        Sandbox.create(**options)
