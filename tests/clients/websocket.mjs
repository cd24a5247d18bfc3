// `serve PORT` echoes each message, and greets first. `call PORT` prints what it gets for a short and a long one.
import { once } from "node:events";
import { WebSocket, WebSocketServer } from "ws";

const [role, port] = process.argv.slice(2);
if (role === "serve") {
  const server = new WebSocketServer({ host: "localhost", port: Number(port) });
  server.on("connection", (socket) => socket.on("message", (data) => socket.send(data)).send("hello"));
  await once(server, "listening");
  console.log("ready");
} else {
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  console.log(String(await once(socket, "message").then(([data]) => data)));
  for (const length of [5, 5_000_000]) {
    socket.send(Buffer.alloc(length));
    console.log((await once(socket, "message"))[0].length);
  }
  socket.close();
}
