// Usage: node session.js PORT PASSWORD COMMAND...
// Prints the reply to each command, as the npm package rcon-client gives it.
import { Rcon } from "rcon-client";

const [port, password, ...commands] = process.argv.slice(2);
const rcon = await Rcon.connect({ host: "127.0.0.1", port: Number(port), password, timeout: 60000, maxPending: 8 });
for (const reply of await Promise.all(commands.map((command) => rcon.send(command)))) console.log(reply);
await rcon.end();
