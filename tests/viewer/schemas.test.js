// Checks schemas/protocol/ against a running server, in both directions.
import assert from "node:assert/strict";
import { on, once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import Ajv from "ajv";
import WebSocket from "ws";
import { projectRoot, ServerFixture } from "./server-fixture.js";

const [requestSchema, replySchema, eventSchema] = ["request", "reply", "event"].map((name) =>
  JSON.parse(readFileSync(join(projectRoot, `schemas/protocol/${name}.json`), "utf8")),
);
const ajv = new Ajv({ schemas: [requestSchema, replySchema, eventSchema], allowUnionTypes: true });

function assertValid(schemaId, value) {
  assert.ok(ajv.validate(schemaId, value), `${JSON.stringify(value)}: ${ajv.errorsText()}`);
}

/** Asserts that `values` have, between them, exactly the fields that `rule` declares. */
function assertFieldsOccur(rule, values, name) {
  const fields = new Set(values.flatMap(Object.keys));
  assert.deepEqual(
    Object.keys(rule.properties).filter((field) => !fields.has(field)),
    [],
    `fields of ${name} that the server never sent`,
  );
}

const createNodes = (...nodes) => ({ power: { nodes } });
const packFiles = {
  "blocks/mill.json": { color: "#102030", stores: { bin: { capacity: 9, kind: "item", slots: 2 } } },
  "blocks/source.json": createNodes({ type: "producer", watts: 100, limit: 100 }),
  "blocks/lamp.json": { ...createNodes({ type: "consumer", watts: 1 }), signal: { type: "device" } },
  "blocks/breaker.json": {
    power: {
      nodes: { a: { type: "connector" }, b: { type: "connector" } },
      edges: [{ from: "a", to: "b", switch: true }],
    },
  },
  "blocks/controller.json": { apc: { capacity: 100 } },
  "blocks/fan.json": { load: { channel: "environment", idle: 1 } },
  "blocks/lever.json": { signal: { type: "switch" } },
  "blocks/wire.json": { signal: { type: "wire" } },
  "blocks/extractor.json": { pipe: { kind: "item", extract: { amount: 1, ticks: 1 } } },
  "blocks/chest.json": { store: { capacity: 9 } },
  "blocks/gate.json": { signal: { type: "gate", op: "not" } },
  "blocks/sensor.json": { signal: { type: "sensor", reads: "formed" } },
  "multiblocks/mill.json": {
    variants: [
      { name: "plain", layers: ["M"] },
      { name: "tall", layers: [["S"], ["M"]], keys: { S: "stone" } },
    ],
    keys: { M: "test:mill" },
    core: "M",
    stats: { size: 1.5 },
    name: "Mill",
    icon: "test:mill",
    on_formed_sound: "test:start",
    on_broken_sound: "test:stop",
    auto_place: true,
    auto_place_overlay: true,
  },
  "assemblies/row.json": { roles: { mill: { definition: "test:mill", max: 2 } } },
  "assemblies/site.json": {
    roles: { row: { assembly: "test:row", min: 2, max: 3 } },
    connections: [{ from: "row", to: "row", type: "proximity", radius: 8 }],
    break_policy: "partial_hold",
  },
  "machine_recipes/grind.json": {
    machine: "test:mill",
    ticks: 2,
    inputs: { "test:grain": 1 },
    outputs: { "test:flour": 1 },
  },
  "machine_recipes/bake.json": { machine: "test:row", ticks: 99, inputs: { "test:flour": 1 } },
};

/** Raises every kind of event with every field. */
const scenario = `
  stream create first
  stream create second said
  setblock 0 0 0 test:mill by=alice
  setblock 1 0 0 test:mill by=alice
  setblock 4 0 0 test:mill by=alice
  setblock 7 0 0 test:mill by=alice
  setblock 4 1 0 stone
  store add 0 0 0 test:grain 1
  tick step 3
  machine stats 0 0 0
  production
  recipe plan test:flour 1.5
  setblock 0 50 0 test:mill
  store add 0 50 0 test:grain 4
  setblock 50 50 0 test:mill
  store link 0 50 0 50 50 0 ticks=1000 resource=test:grain
  machine bottleneck 50 50 0
  machine cancel 0 0 0
  assembly state 4 0 0 test:armed
  store link 0 0 0 4 0 0
  store add 4 0 0 test:sand 1
  setblock 4 0 0 air by=bob
  store add 1 0 0 test:sand 1
  setblocks 0 0 0 1 0 0 ["air"] [[0,2]] by=bob
  setblock 0 0 9 test:source
  setblock 1 0 9 test:lamp
  setblock 2 0 9 test:wire
  setblock 3 0 9 test:lever
  setblock 9 0 9 test:breaker
  power switch 9 0 9 on
  signal press 3 0 9
  setblock 0 1 9 test:controller
  setblock 0 2 9 test:fan
  area create hall 0 1 9 0 2 9
  tick step 5
  area channel hall environment off
  tick step 1
  setblock 0 0 20 test:mill
  store add 0 0 20 test:grain 3
  store add 0 0 20 test:sand 1
  history undo id=1 dry_run=true
  history undo
  history list
  say done
  getblocks 0 0 9 3 0 9
  view sections
  status
  block list
  client info game
  datapack disable test
  datapack enable test`;

/** Runs each command that the scenario above does not, as one actor. */
const actorScenario = `
  fill 20 0 0 21 0 0 test:chest
  store add 20 0 0 test:sand 5
  store move 20 0 0 21 0 0 test:sand 2
  store take 20 0 0 test:sand 1
  store link 20 0 0 21 0 0
  store get 20 0 0
  store unlink 20 0 0 21 0 0
  clone 30 0 0 30 0 0 21 0 0
  getblock 20 0 0
  multiblock place test:mill 20 0 0
  multiblock unform 20 0 0
  multiblock form 20 0 0
  multiblock at 20 0 0
  multiblock instances
  store add 20 0 0 test:grain 1
  store link 20 0 0 7 0 0 from_store=bin to_store=bin
  machine lock 20 0 0 test:grind
  machine info 20 0 0
  machine list
  inspect 20 0 0
  machine unlock 20 0 0
  assembly form 20 0 0
  assembly explain 20 0 0
  assembly members 20 0 0
  assembly store 20 0 0
  assembly energy 20 0 0
  assembly list
  setblock 25 0 0 test:extractor
  pipe set 25 0 0 priority=2
  inspect 25 0 0
  power set 1 0 9 watts=2
  power reset 1 0 9
  power node 0 1 9
  power mode 0 2 9 active
  power link 0 0 9 0 1 9 to=apc
  power unlink 0 0 9 0 1 9
  power feed 0 0 9 1
  power drain 0 0 9 1
  power network 0 0 9
  power networks
  area use hall lighting 1
  area info hall
  area list
  inspect 0 2 9
  inspect 1 0 9
  setblock 8 0 9 test:wire
  inspect 9 0 9
  area remove hall
  signal link 2 0 9 8 0 9
  signal get 2 0 9
  signal unlink 2 0 9 8 0 9
  signal set 3 0 9 on
  signal lit 0 0 9 9 0 9
  setblock 30 0 9 test:gate
  signal get 30 0 9
  setblock 34 0 9 test:sensor
  signal get 34 0 9
  stream create near from=0,0,0 to=9,9,9
  stream list`;

/** A connection that validates every line that it receives. */
class ValidatingClient {
  events = [];
  replies = [];
  /** By definition in the reply schema: the data of each reply to its command. */
  dataByDefinition = new Map();

  static async connect(t) {
    process.env.MILLWRIGHT_API_TOKENS = "4:a-token-for-the-admin";
    const server = await ServerFixture.start(t, packFiles);
    const client = new ValidatingClient();
    client.socket = new WebSocket(
      `${server.address.replace("http", "ws")}/console?token=a-token-for-the-admin`,
    );
    client.messages = on(client.socket, "message");
    await once(client.socket, "open");
    return client;
  }

  async send(line) {
    this.socket.send(line);
    for (;;) {
      const message = JSON.parse((await this.messages.next()).value[0]);
      const isEvent = "event" in message;
      assertValid(isEvent ? "event.json" : "reply.json", message);
      (isEvent ? this.events : this.replies).push(message);
      if (!isEvent) return message;
    }
  }

  /** With an `actor`, the command is sent in a request. */
  async run(line, actor) {
    const reply = await this.send(actor ? JSON.stringify({ by: actor, commands: [line] }) : line);
    assert.ok(reply.ok, `${line}: ${JSON.stringify(reply)}`);
    const data = actor ? reply.data.results[0] : reply.data;
    for (const [name, { title }] of Object.entries(replySchema.definitions)) {
      if (!`${line} `.startsWith(`${title} `)) continue;
      assertValid(`reply.json#/definitions/${name}`, data);
      this.dataByDefinition.set(name, [...(this.dataByDefinition.get(name) ?? []), data]);
    }
    return data;
  }
}

test("the event and reply schemas have exactly what the server sends", async (t) => {
  const client = await ValidatingClient.connect(t);
  const { events: eventNames } = await client.run("subscribe");
  for (const line of scenario.trim().split(/\n */)) await client.run(line);
  for (const line of actorScenario.trim().split(/\n */)) await client.run(line, "carol");
  for (const line of ["subscribe stream=second", "subscribe stream=first", "stream remove second"])
    await client.run(line);
  for (const { id } of (await client.run("block list")).blocks) await client.run(`block info ${id}`);
  for (const commands of [["say a"], ["say a"], ["say b"]])
    await client.send(JSON.stringify({ id: 1, client: "game", sequence: 1, commands }));
  for (let attempt = 0; attempt < 2; attempt++)
    await client.send(JSON.stringify({ id: 2, client: "game", sequence: 2, commands: ["setblock 0 0"] }));
  for (const command of ["client log game", "client list", "client ack game 1", "client remove game"])
    await client.run(command);
  const { last } = await client.run("stream read first");
  // A stream is replayed in the background.
  while (!client.events.some(({ sequence }) => sequence === last)) await client.run("status");

  assert.deepEqual(
    new Set(client.events.map(({ event }) => event)),
    new Set([...eventNames, "stream.ended"]),
  );
  for (const [name, rule] of Object.entries(eventSchema.definitions)) {
    if (!rule.properties) continue;
    const events = client.events.filter((event) => ajv.validate(`event.json#/definitions/${name}`, event));
    assert.deepEqual(new Set(events.map(({ event }) => event)), new Set(rule.properties.event.enum));
    assertFieldsOccur(rule, events, name);
  }
  for (const [name, rule] of Object.entries(replySchema.definitions)) {
    if (!rule.title) continue;
    assert.ok(client.dataByDefinition.has(name), `the test never runs ${rule.title}`);
    if (rule.properties) assertFieldsOccur(rule, client.dataByDefinition.get(name), name);
  }
  for (const [name, ok] of Object.entries({ success: true, failure: false })) {
    assertFieldsOccur(
      replySchema.definitions[name],
      client.replies.filter((reply) => reply.ok === ok),
      name,
    );
  }
});

test("the request schema accepts exactly the requests that the server parses", async (t) => {
  const client = await ValidatingClient.connect(t);
  const { error } = await client.send('{"commands": [], "qqqqqq": 1}');
  const serverFields = error.message.split("there are ")[1].match(/\w+/g);
  assert.deepEqual(new Set(serverFields), new Set(Object.keys(requestSchema.properties)));

  const values = [undefined, null, true, 0, 1, 1.5, "", "a", "é".repeat(255), "é".repeat(256), {}, []];
  const commandLists = [[1], [null], ["say a\nsay b"], [["say", 1, true]], [["say", ["a"]]], [["say", null]]];
  const parseErrors = ["invalid_request", "invalid_json", "too_large"];
  for (const example of requestSchema.examples) {
    for (const field of [...serverFields, "qqqqqq"]) {
      for (const value of [...values, ...commandLists]) {
        const line = JSON.stringify({ ...example, [field]: value });
        const isParsed = !parseErrors.includes((await client.send(line)).error?.code);
        assert.equal(ajv.validate("request.json", JSON.parse(line)), isParsed, line);
      }
    }
  }
});
