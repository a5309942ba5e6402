// Tests the WebSocket through a generic client library, and the example client in docs/.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import WebSocket from "ws";
import { apiToken, projectRoot, ServerFixture, waitUntil } from "./server-fixture.js";

async function connectClient(server, path, options = { headers: { authorization: `Bearer ${apiToken}` } }) {
  const socket = new WebSocket(server.address.replace("http", "ws") + path, options);
  const messages = on(socket, "message");
  await once(socket, "open");
  const readMessage = async () => JSON.parse((await messages.next()).value[0]);
  const sendCommand = (command) => {
    socket.send(command);
    return readMessage();
  };
  return {
    socket,
    readMessage,
    sendCommand,
    getResultCode: async (command) => (await sendCommand(command)).error?.code ?? "ok",
  };
}

test("the console over a WebSocket keeps replies in order, carries events and has level 2", async (t) => {
  const server = await ServerFixture.start(t);
  const client = await connectClient(server, `/console?token=${encodeURIComponent(apiToken)}`, {});
  for (let x = 0; x < 200; x++) {
    client.socket.send(`setblock ${x} 0 0 block_${x}`);
    client.socket.send(JSON.stringify(["getblock", x, 0, 0]));
  }
  for (let x = 0; x < 200; x++) {
    assert.equal((await client.readMessage()).data.changed, 1);
    assert.equal((await client.readMessage()).data.block, `minecraft:block_${x}`);
  }
  assert.equal(await client.getResultCode("reload"), "permission_denied");
  assert.equal(await client.getResultCode(""), "unknown_command");
  assert.equal(await client.getResultCode("say hello\nsetblock 0 9 0 stone"), "usage");
  assert.equal(await client.getResultCode("subscribe block from=0,0,0 to=9,9,9"), "ok");
  server.runCommands("setblock 50 0 0 dirt", "setblock 5 0 0 dirt");
  const { event, min, block } = await client.readMessage();
  assert.deepEqual([event, min, block], ["block.changed", [5, 0, 0], "minecraft:dirt"]);
});

test("a command over the size limit is rejected, and a much larger message closes the connection", async (t) => {
  const client = await connectClient(await ServerFixture.start(t), "/console");
  assert.equal(await client.getResultCode(`say ${"a".repeat(70_000)}`), "too_large");
  client.socket.send("a".repeat(200_000));
  assert.equal((await once(client.socket, "close"))[0], 1009);
});

test("the viewer's token is read-only", async (t) => {
  const server = await ServerFixture.start(t, { "function/dig.mcfunction": "setblock 0 0 0 air" });
  const [, token] = server.runCommands("setblock 0 0 0 stone", "viewer").url.split("#token=");
  const { digest } = server.runCommands("digest");
  const client = await connectClient(server, `/view?token=${token}`, {});
  assert.equal((await client.sendCommand("getblock 0 0 0")).data.block, "minecraft:stone");
  for (const command of [
    "setblock 0 0 0 air",
    '["/fill", 0, 0, 0, 1, 1, 1, "air"]',
    "multilib form 0 0 0",
    "function test:dig",
    "expect changed == 1 run setblock 0 0 0 air",
    "say hello",
    "backup copy.db",
    "stop",
  ]) {
    assert.equal(await client.getResultCode(command), "permission_denied", command);
  }
  assert.equal(server.runCommands("digest").digest, digest);
  await assert.rejects(connectClient(server, `/console?token=${token}`, {}), /401/);
  await assert.rejects(connectClient(server, "/view", {}), /401/);
  await assert.rejects(
    connectClient(server, `/view?token=${token}`, { origin: "http://example.org" }),
    /403/,
  );
});

test("a client that stops reading is paused, and does not block other clients", async (t) => {
  const server = await ServerFixture.start(t);
  const client = await connectClient(server, "/console");
  const [count, text] = [600, "a".repeat(60_000)];
  client.socket.pause();
  for (let sentCount = 0; sentCount < count; sentCount++) client.socket.send(`say ${text}`);
  client.socket.send("setblock 0 0 0 stone");
  const fetchCommandCount = async () =>
    Number(
      (await (await fetch(`${server.address}/metrics`)).text()).match(/^millwright_commands_total (\d+)/m)[1],
    );
  await waitUntil(async () => assert.ok((await fetchCommandCount()) * text.length > 4 << 20));
  assert.equal(server.runCommands("tick step 20", "status").blocks, 0);
  client.socket.resume();
  for (let readCount = 0; readCount < count; readCount++)
    assert.ok((await client.readMessage()).data.text.endsWith(text));
  assert.equal((await client.readMessage()).data.changed, 1);
});

test("the client in the docs mirrors a region", async (t) => {
  const server = await ServerFixture.start(t);
  server.runCommands("fill -2 0 0 1 1 0 stone");
  const client = spawn("node", [
    join(projectRoot, "docs/mirror.mjs"),
    join(server.world, "console.sock"),
    "2,2,1",
    "0,0,0",
  ]);
  const mirror = new Map();
  createInterface(client.stdout).on("line", (line) => mirror.set(...line.split(/ (?=\S+$)/)));
  await waitUntil(() => assert.equal(mirror.size, 4));
  server.runCommands(
    "fill 1 1 -5 9 1 5 dirt",
    "setblock 0 0 0 air",
    "setblock 7 7 7 sand",
    "clone -2 1 0 -1 1 0 0 2 1",
  );
  await waitUntil(() =>
    assert.deepEqual(Object.fromEntries(mirror), {
      "0 0 0": "minecraft:air",
      "1 0 0": "minecraft:stone",
      "0 1 0": "minecraft:stone",
      "1 1 0": "minecraft:dirt",
      "2 1 0": "minecraft:dirt",
      "1 1 1": "minecraft:dirt",
      "2 1 1": "minecraft:dirt",
      "0 2 1": "minecraft:stone",
      "1 2 1": "minecraft:stone",
    }),
  );
});
