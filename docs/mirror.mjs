// Keeps a copy of a region of a world, and prints each block of it that changes.
// usage: node mirror.mjs WORLD/console.sock X,Y,Z X,Y,Z
import { connect } from "node:net";
import { createInterface } from "node:readline";

const [socketPath, from, to] = process.argv.slice(2);
const socket = connect(socketPath);
const sendCommand = (...words) => socket.write(`${JSON.stringify(words)}\n`);
const corners = [from, to].map((corner) => corner.split(",").map(Number));
const regionMin = corners[0].map((coordinate, axis) => Math.min(coordinate, corners[1][axis]));
const regionMax = corners[0].map((coordinate, axis) => Math.max(coordinate, corners[1][axis]));
const blocks = new Map();

// Runs go along x, then z, then y.
function storeBlocks({ min, max, palette, runs }) {
  const [width, depth] = [max[0] - min[0] + 1, max[2] - min[2] + 1];
  let cell = 0;
  for (const [index, length] of runs) {
    for (const end = cell + length; cell < end; cell++) {
      const row = Math.floor(cell / width);
      const pos = [min[0] + (cell % width), min[1] + Math.floor(row / depth), min[2] + (row % depth)].join(
        " ",
      );
      if ((blocks.get(pos) ?? "minecraft:air") === palette[index]) continue;
      blocks.set(pos, palette[index]);
      console.log(pos, palette[index]);
    }
  }
}

function requestBlocks(min, max) {
  sendCommand(
    "getblocks",
    ...min.map((coordinate, axis) => Math.max(coordinate, regionMin[axis])),
    ...max.map((coordinate, axis) => Math.min(coordinate, regionMax[axis])),
  );
}

// Subscribe before the first read, so that no change is missed between the two.
sendCommand("format", "json");
sendCommand("subscribe", "block.changed", "reloaded", `from=${from}`, `to=${to}`);
requestBlocks(regionMin, regionMax);

for await (const line of createInterface(socket)) {
  const message = JSON.parse(line);
  // A reload has no box. It can change which properties are defaults, and so the name of any block.
  if (message.event) requestBlocks(message.min ?? regionMin, message.max ?? regionMax);
  else if (!message.ok) throw new Error(message.error.message);
  else if (message.data.runs) storeBlocks(message.data);
}
