// A pack of two machines, and commands that build worlds from it.

const createMachine = (name) => ({
  layers: [
    ["CCC", "CCC", "CCC"],
    ["CCC", "I O", "CKC"],
    ["CPC", "CCC", "CCC"],
  ],
  keys: { C: "test:casing", I: "test:input", O: "test:output", P: "test:hatch", K: `test:${name}_core` },
  core: "K",
});

/** Has only fields that the first release accepts, so that the benchmark can run on it too. */
export const factoryPack = {
  "blocks/floor.json": { color: "#3b3f47" },
  "blocks/casing.json": { color: "#8a929e" },
  "blocks/smelter_core.json": { color: "#a8573c" },
  "blocks/press_core.json": { color: "#3c57a8" },
  "blocks/input.json": { color: "#5080a0", store: { capacity: 1000, role: "input" } },
  "blocks/output.json": { color: "#a07040", store: { capacity: 1000, role: "output" } },
  "blocks/hatch.json": { color: "#806090", power: { nodes: [{ type: "consumer" }] } },
  "blocks/cable.json": { power: { nodes: [{ type: "connector" }] } },
  "blocks/dynamo.json": { power: { nodes: [{ type: "producer", watts: 10_000 }] } },
  "multiblocks/smelter.json": createMachine("smelter"),
  "multiblocks/press.json": createMachine("press"),
  "machine_recipes/smelt.json": {
    machine: "test:smelter",
    ticks: 20,
    watts: 100,
    inputs: { "test:ore": 2 },
    outputs: { "test:ingot": 1 },
  },
  "machine_recipes/press.json": {
    machine: "test:press",
    ticks: 80,
    watts: 100,
    inputs: { "test:ingot": 1 },
    outputs: { "test:plate": 1 },
  },
};

/**
 * Returns the commands that build `rowCount` networks of `rowLength` smelters each, on a floor from (`x`, 0,
 * `z`). The smelter in `row` and `column` has its core at (`x` + 10 `column` + 5, 2, `z` + 10 `row` + 5).
 * Every fifth has no ore.
 */
export function createSiteCommands(x, z, rowCount, rowLength) {
  const maxX = x + 10 * rowLength - 1;
  const commands = [`fill ${x} 0 ${z} ${maxX} 0 ${z + 10 * rowCount - 1} test:floor`];
  for (let row = 0; row < rowCount; row++) {
    const coreZ = z + 10 * row + 5;
    commands.push(
      `fill ${x} 1 ${coreZ - 3} ${maxX} 1 ${coreZ - 3} test:cable`,
      `setblock ${x} 1 ${coreZ - 3} test:dynamo`,
    );
    for (let column = 0; column < rowLength; column++) {
      const coreX = x + 10 * column + 5;
      commands.push(`multiblock place test:smelter ${coreX} 2 ${coreZ}`);
      if (column % 5 !== 4) commands.push(`store add ${coreX - 1} 2 ${coreZ - 1} test:ore 1000`);
    }
  }
  return commands;
}

/** Returns the commands for four sites that are 100,000 blocks apart. */
export function createFourSiteCommands(rowCount, rowLength) {
  return [0, 100_000].flatMap((x) =>
    [0, 100_000].flatMap((z) => createSiteCommands(x, z, rowCount, rowLength)),
  );
}
