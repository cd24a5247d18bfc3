// The JavaScript SDK, from a sandbox's start to its end.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { CommandExitError, FileNotFoundError, Sandbox, TimeoutError } from "e2b";

async function eventually(holds) {
  for (const deadline = Date.now() + 60_000; !(await holds()); await sleep(50)) assert(Date.now() < deadline);
}

const metadata = { team: "a&b=c %41+é" };
const sandbox = await Sandbox.create({ metadata, envs: { A: "1" }, timeoutMs: 600_000 });
const other = await Sandbox.create();
const { commands, files, pty } = await Sandbox.connect(sandbox.sandboxId);

assert.equal((await commands.run("echo $A $B é", { envs: { B: "2" } })).stdout, "1 2 é\n");
await assert.rejects(commands.run("exit 3"), (error) => error instanceof CommandExitError && error.exitCode === 3);
await assert.rejects(commands.run("sleep 9", { timeoutMs: 500 }), TimeoutError);
await assert.rejects(commands.run("true", { user: "mallory" }), /does not support acting as the user mallory/);
const reader = await commands.run("cat", { background: true, stdin: true });
await reader.disconnect();
assert((await commands.list()).some(({ pid, args }) => pid === reader.pid && args.at(-1) === "cat"));
const again = await commands.connect(reader.pid);
await commands.sendStdin(reader.pid, "one ");
const input = commands.streamInput(reader.pid);
await input.send("two ");
await input.send("three");
await input.close();
await commands.closeStdin(reader.pid);
assert.equal((await again.wait()).stdout, "one two three");
const sleeper = await commands.run("sleep 99", { background: true });
assert.deepEqual([await sleeper.kill(), await commands.kill(99999)], [true, false]);
await assert.rejects(sleeper.wait(), CommandExitError);

let shown = "";
const terminal = await pty.create({ rows: 24, cols: 80, onData: (data) => (shown += Buffer.from(data)) });
await pty.resize(terminal.pid, { rows: 31, cols: 101 });
await pty.sendInput(terminal.pid, Buffer.from("stty size; exit\n"));
await terminal.wait();
assert.match(shown, /31 101/);

assert.deepEqual([await files.makeDir("d"), await files.makeDir("d")], [true, false]);
const events = [];
const watcher = await files.watchDir("d", ({ type, name }) => events.push(`${type} ${name}`));
await files.write("d/empty", "");
await files.write([
  { path: 'd/"é"', data: "one" },
  { path: "d/two", data: new Blob(["two"]) },
]);
await files.write("d/zipped", new Blob(["three"]).stream(), { gzip: true });
await eventually(() => events.includes("write zipped"));
assert.deepEqual(events.slice(0, 2), ["create empty", "write empty"]);
await watcher.stop();
await eventually(async () => !(await commands.run("cat /proc/[0-9]*/cmdline; true")).stdout.includes('{"Watch"'));
const contents = await Promise.all((await files.list("d")).map(({ path }) => files.read(path)));
assert.deepEqual(contents, ["one", "", "two", "three"]);
assert.equal((await files.rename("d/two", "moved")).size, 3);
assert.equal(await (await fetch(await sandbox.downloadUrl("moved", { useSignatureExpiration: 600 }))).text(), "two");
await files.remove("d");
assert.equal(await files.exists("d"), false);
await assert.rejects(files.read("d/empty"), FileNotFoundError);

const ids = async (query) => (await Sandbox.list({ query }).nextItems()).map(({ sandboxId }) => sandboxId);
assert.deepEqual([await other.pause(), await other.pause(), await other.isRunning()], [true, false, false]);
assert.deepEqual(await ids({ metadata }), [sandbox.sandboxId]);
assert.deepEqual(await ids({ state: ["paused"] }), [other.sandboxId]);
assert.deepEqual(await ids({ state: ["paused", "running"] }), [other.sandboxId, sandbox.sandboxId]);
assert.equal(await (await other.connect()).isRunning(), true);
await sandbox.setTimeout(100_000);
assert((await sandbox.getInfo()).endAt - Date.now() <= 100_000);
await assert.rejects(sandbox.getMetrics(), /does not support a sandbox's `metrics`/);
await Promise.all([sandbox.kill(), other.kill()]);
assert.deepEqual([await sandbox.isRunning(), await ids({})], [false, []]);
