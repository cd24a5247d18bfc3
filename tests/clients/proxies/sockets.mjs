// `serve NAME` answers each message with its name and the message. `call URL...` opens every URL, and only then talks
// on each. It prints who answered, or why it was refused.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { WebSocket, WebSocketServer } from "ws";

const [role, ...words] = process.argv.slice(2);
if (role === "serve") {
  const server = new WebSocketServer({ host: "localhost", port: 3000 });
  server.on("connection", (socket, { url }) => socket.on("message", (data) => socket.send(`${words[0]}${url} ${data}`)));
  await once(server, "listening");
  console.log("ready");
} else {
  // Every name leads to the proxy, as a wildcard in DNS would have it.
  const lookup = (_, { all }, found) => (all ? found(null, [{ address: "127.0.0.1", family: 4 }]) : found(null, "127.0.0.1", 4));
  const sockets = words.map((url) => new WebSocket(url, { lookup }));
  const refusals = await Promise.all(sockets.map((socket) => once(socket, "open").then(() => null, String)));
  const talk = async (socket) => {
    const sent = randomBytes(1_000_000).toString("hex");
    socket.send(sent);
    const [name, echo] = String((await once(socket, "message"))[0]).split(" ");
    assert.ok(echo === sent);
    return name;
  };
  console.log((await Promise.all(sockets.map((socket, index) => refusals[index] ?? talk(socket)))).join("\n"));
  sockets.forEach((socket) => socket.terminate());
}
