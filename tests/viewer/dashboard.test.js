// Tests the viewer's panels in Chromium.
import assert from "node:assert/strict";
import { test } from "node:test";
import { waitUntilLoaded } from "./browser.js";
import { createFourSiteCommands, createSiteCommands, factoryPack } from "./factory.js";
import { matchColor, useBrowser, waitForPixel, waitForText } from "./page-fixture.js";
import { ServerFixture, waitUntil } from "./server-fixture.js";

const openPage = useBrowser();
const [isRunning, isStarved, isBlocked, isUnpowered, isPath] = [
  "#4fe0b0",
  "#f5e04a",
  "#ff7ad9",
  "#ff5a68",
  "#38e8ff",
].map(matchColor);

async function openFactory(t, commands, { files = {}, at = "5,2,5", viewport } = {}) {
  const server = await ServerFixture.start(t, { ...factoryPack, ...files });
  server.runCommands(...commands);
  const page = await openPage(t, `${server.viewerUrl}&at=${at}`, viewport);
  await waitUntilLoaded(page);
  return { server, page };
}

function selectTab(page, name) {
  return page.getByRole("tab", { name }).click();
}

test("any machine or network at four distant sites can be found and visited", async (t) => {
  const { page } = await openFactory(t, [
    ...createFourSiteCommands(3, 5),
    "multiblock place test:press 100005 2 100045",
    "setblock 100000 1 100022 air",
    "tick step 2",
  ]);
  await waitForText(page, "#machines", /44 running, 17 stopped.*1–50 of 61/s);
  await page.getByRole("button", { name: "Next" }).click();
  await waitForText(page, "#machines", /Press at 100005 2 100045.*51–61 of 61/s);
  await page.getByLabel("Machine state").selectOption({ label: "No power" });
  await waitUntil(async () => assert.equal(await page.locator("#machines .row").count(), 4));
  await waitForText(page, "#machines", /Smelter at 100005 2 100025\s+no power/);
  await page.getByLabel("Machine state").selectOption({ label: "All" });
  await page.getByLabel("Find a machine").fill("PRESS");
  await waitForText(page, "#machines", /0 running, 1 stopped/);
  await page.getByRole("button", { name: "Press at" }).click();
  await waitForText(page, "#inspector", /100005 2 100045.*test:press_core/s);
  await waitForText(page, "#labels", /Press\s+no inputs/);

  await selectTab(page, "Power");
  await waitForText(page, "#networks", /12 networks/);
  await page.getByLabel("Network state").selectOption({ label: "Overloaded" });
  await waitForText(page, "#networks", /^\D*1 network\s+Network \d+ at 100001 1 100022/);
  await page.getByLabel("Network state").selectOption({ label: "All" });
  await page.getByLabel("Find a network").fill("0 0 100030");
  await waitForText(page, "#networks .card:first-child", /at 0 1 100022/);
  await page.locator("#networks .row").first().click();
  await waitForText(page, "#inspector", /0 1 100022.*test:dynamo/s);
});

test("a stalled machine shows its reason in the list, the scene and the top of the inspector", async (t) => {
  const { server, page } = await openFactory(t, [...createSiteCommands(0, 0, 1, 1), "tick step"], {
    viewport: { width: 1366, height: 625 },
  });
  const expectState = async (label, isOutlineColor) => {
    await waitForText(page, "#machines", new RegExp(`Smelter at 5 2 5\\s+${label}`));
    await waitForText(page, "#labels", new RegExp(label));
    await waitForPixel(page, 50, isOutlineColor);
  };
  await expectState("running", isRunning);
  server.runCommands("setblock 0 1 2 air", "tick step 2");
  await expectState("no power", isUnpowered);
  await waitForPixel(page, 50, isRunning, false);
  server.runCommands("setblock 0 1 2 test:dynamo", "store add 6 2 4 test:slag 1000", "tick step 30");
  await expectState("output full", isBlocked);
  server.runCommands("store take 4 2 4 test:ore 1000", "store take 6 2 4 test:slag 1000", "tick step");
  await expectState("no inputs", isStarved);

  await page.locator("#world").hover();
  const { message } = server.runCommands("machine info 5 2 5");
  await waitUntil(async () =>
    assert.equal(await page.locator("#inspector header + * p").innerText(), message),
  );
  const { y, height } = await page.locator("#inspector .reason").boundingBox();
  assert.ok(y + height < 300, `the reason ends at y = ${y + height}`);
});

test("the inspector gives the reasons of the explain commands, a pipe network and a history", async (t) => {
  const files = {
    "blocks/lamp.json": { load: { channel: "lighting", idle: 20 } },
    "blocks/pump.json": { pipe: { kind: "item", extract: { amount: 1, ticks: 1 } } },
    "machine_recipes/remelt.json": { machine: "test:smelter", ticks: 5, inputs: { "test:scrap": 3 } },
    "assemblies/works.json": { roles: { smelter: { definition: "test:smelter", min: 2 } } },
  };
  const { server, page } = await openFactory(
    t,
    [
      "multiblock place test:smelter 5 2 5",
      'setblock 9 0 0 test:lamp "by=<b>eve</b>"',
      "setblock 12 0 0 test:pump",
    ],
    { files },
  );
  const inspectBlock = async (pos, ...expectedTexts) => {
    await page.getByLabel("Find a machine").fill(pos);
    await page
      .getByRole("button", { name: `Go to ${pos}` })
      .first()
      .click();
    await waitUntil(async () => {
      const text = await page.locator("#inspector").innerText();
      for (const expected of expectedTexts)
        assert.ok(text.includes(expected), `${expected} is not in ${text}`);
    });
  };
  const { recipes } = server.runCommands("machine info 5 2 5");
  const { reasons } = server.runCommands("assembly explain 5 2 5");
  await inspectBlock("5 2 5", recipes[0].message, recipes[1].message, reasons[0].message);
  await inspectBlock(
    "9 0 0",
    server.runCommands("power explain 9 0 0").message,
    "setblock 9 0 0",
    "by <b>eve</b>",
  );
  await inspectBlock("12 0 0", "1 pipe, 1 extractor, 0 destinations", "no source");
});

test("a structure without its core has a row and a ghost, which can be hovered behind a wall", async (t) => {
  const { server, page } = await openFactory(t, [
    "multiblock place test:smelter 5 2 5",
    "setblock 5 2 5 air",
    "fill 0 0 7 12 9 7 test:floor",
    "setblock 20 0 0 test:input",
  ]);
  await waitForText(page, "#machines", /1 unformed\s+(Smelter|Press) at 5 2 5\s+unformed/);
  await waitForPixel(page, 30, matchColor("#ffb347"));
  await page.locator("#world").hover();
  await waitForText(page, "#inspector", /5 2 5\s+minecraft:air.*Needs here\s+test:\w+_core/s);
  server.runCommands("setblock 5 2 5 test:smelter_core");
  await waitForText(page, "#machines", /1 stopped\s+Smelter at 5 2 5\s+no inputs/);
});

test("a network keeps its plot when a breaker splits it and joins it again", async (t) => {
  const files = {
    "blocks/battery.json": { power: { nodes: [{ type: "battery", capacity: 20_000 }] } },
    "blocks/breaker.json": {
      power: {
        nodes: { in: { type: "connector", faces: ["back"] }, out: { type: "connector", faces: ["front"] } },
        edges: [{ from: "in", to: "out", switch: true }],
      },
    },
  };
  // The first block of the joined network is on the smaller side of the breaker.
  const { server, page } = await openFactory(
    t,
    [
      ...createSiteCommands(0, 0, 1, 2),
      "setblock 20 1 2 test:battery",
      "setblock -1 1 2 test:breaker[facing=east]",
      "setblock -2 1 2 test:dynamo",
      "power switch -1 1 2 on",
      "tick step 5",
    ],
    { files },
  );
  await selectTab(page, "Power");
  const waitForPlot = (label) =>
    waitUntil(async () =>
      assert.equal(await page.locator("#networks .plot").first().getAttribute("aria-label"), label),
    );
  await waitForPlot("Plot from tick 5 to 5");
  await waitForText(page, "#networks", /Capacity\s+20 kJ/);
  server.runCommands("power switch -1 1 2 off", "tick step 10");
  await waitForText(page, "#networks", /2 networks/);
  await waitForPlot("Plot from tick 5 to 15");
  server.runCommands("power switch -1 1 2 on", "tick step 10");
  await waitForText(page, "#networks", /1 network\s/);
  await waitForPlot("Plot from tick 5 to 25");
});

test("production is plotted, and leads to recipes, a plan and its errors", async (t) => {
  const { page } = await openFactory(t, [...createSiteCommands(0, 0, 1, 2), "tick step 1200"]);
  await selectTab(page, "Production");
  await waitForText(page, "#production", /Ingot test:ingot.*Produced\s+2\/s\s+Consumed\s+0\/s/s);
  await waitUntil(async () => assert.equal(await page.locator("#production canvas").count(), 2));
  await page.getByRole("button", { name: "Ingot test:ingot" }).click();
  await waitForText(
    page,
    "#recipes",
    /1 recipe\s+Smelt test:smelt.*draws 100 W\s+Takes\s+2 Ore\s+Makes\s+1 Ingot/s,
  );
  await page.getByRole("button", { name: "1 Ingot" }).click();
  await waitForText(page, "#recipes", /1 recipe\s+Press test:press/);

  await page.getByLabel("Rate per second").fill("2.5");
  await page.locator(".recipe").getByRole("button", { name: "Plan" }).click();
  await waitForText(
    page,
    "#plan",
    /2.5\/s of test:plate.*Inputs\s+5\/s Ore.*Power\s+1.25 kW\s+To build\s+13 machines/s,
  );
  const nodes = await page.locator(".flow .node").evaluateAll((elements) =>
    elements.map((element) => {
      const { x, y } = element.getBoundingClientRect();
      return { text: element.querySelector("text").textContent, offset: x + y };
    }),
  );
  assert.deepEqual(
    nodes.sort((a, b) => a.offset - b.offset).map(({ text }) => text),
    ["Ore", "2.5 × Smelter", "10 × Press", "Plate"],
  );
  assert.equal(await page.locator(".flow .edge").count(), 3);
  await page.getByLabel("Resource to make").fill("test:plait");
  await page.keyboard.press("Enter");
  await waitForText(page, "#plan .error", /test:plait/);
});

test("a pinned machine shows the path to its bottleneck", async (t) => {
  const { server, page } = await openFactory(t, [
    ...createSiteCommands(0, 0, 1, 1),
    "fill 10 1 2 15 1 2 test:cable",
    "multiblock place test:press 15 2 5",
    "store link 6 2 4 14 2 4 ticks=200",
    "tick step 1000",
  ]);
  const { pos, message } = server.runCommands("machine bottleneck 15 2 5");
  await page.getByRole("button", { name: "Press at" }).click();
  await page.locator("#inspector").getByText(message).waitFor();
  await waitForText(page, "#inspector", /Bottleneck\s+link.*Starved\s+\d+% of ticks/is);
  await waitForPixel(page, 120, isPath);
  await page.getByRole("button", { name: `Go to ${pos.join(" ")}` }).click();
  await waitForText(page, "#inspector header", new RegExp(pos.join(" ")));
});

test("previews draw every key, each variant and size, and keep their settings over a reload", async (t) => {
  const files = {
    "blocks/log.json": { color: "#c02020", properties: { axis: ["x", "y", "z"] } },
    "multiblocks/mast.json": {
      keys: { L: "test:log[axis=y]", C: "test:casing" },
      variants: [
        { name: "thin", layers: [["C"], ["L"], ["C"]] },
        { name: "wide", layers: [["CC"], ["LL"], ["CC"]] },
      ],
      repeat: [{ layer: 1, min: 1, max: 4 }],
    },
    "multiblocks/tank.json": {
      shapeless: true,
      max_size: [5, 5, 5],
      shell: { any_of: ["test:log", "test:input"] },
      interior: "air",
      keys: { K: "test:log" },
      counts: [{ ingredient: "test:input", min: 1, max: 4 }],
    },
  };
  const { server, page } = await openFactory(t, ["setblock 0 0 0 test:floor"], { files });
  /** Returns the color of the plan, a little off its center so as to miss the symbol there. */
  const readPlanColor = () =>
    page
      .locator(".drawings canvas")
      .last()
      .evaluate((canvas) => [
        ...canvas.getContext("2d").getImageData(canvas.width / 2 + 18, canvas.height / 2 + 18, 1, 1).data,
      ]);
  const layerSlider = page.getByRole("slider", { name: "Layer", exact: true });
  await selectTab(page, "Definitions");
  await page.getByRole("button", { name: "Tank" }).click();
  await waitForText(
    page,
    "#preview",
    /Layer 3 of 3.*minecraft:air interior\s+1\s.*Count\s+1 to 4 × test:input/s,
  );
  assert.deepEqual(await readPlanColor(), [192, 32, 32, 255]);
  await layerSlider.fill("2");
  assert.ok((await readPlanColor())[3] < 32);

  await page.getByRole("button", { name: "Mast" }).click();
  await waitForText(page, "#preview", /L\s+test:log\[axis=y\]\s+1\s.*Repeat\s+Layer 2: 1 to 4 copies/s);
  await layerSlider.fill("2");
  assert.deepEqual(await readPlanColor(), [192, 32, 32, 255]);
  await page.getByLabel("Variant").selectOption("wide");
  await waitForText(page, "#preview", /Size 2×3×1/);
  await page.getByRole("slider", { name: "Size" }).fill("2");
  await waitForText(page, "#preview", /Size 2×5×1.*Layers 2–4/s);
  server.writePackFile("multiblocks/mast.json", { ...files["multiblocks/mast.json"], stats: { height: 7 } });
  server.runCommands("reload");
  await waitForText(page, "#preview", /Mast\s+Layer 2 of 5.*Size 2×5×1.*height\s+7/s);
});

test("the page says that the server is suspended, gone or restarted, and keeps its state", async (t) => {
  const { server, page } = await openFactory(t, createSiteCommands(0, 0, 1, 1));
  const getOpacity = () => page.locator("#side").evaluate((element) => getComputedStyle(element).opacity);
  await page.getByRole("button", { name: "Smelter at" }).click();
  await page.locator("#clip").fill("2");

  server.process.kill("SIGSTOP");
  await waitForText(page, "#outage", /not responding.*suspended/s);
  assert.equal(await page.locator("#connection").innerText(), "stalled");
  assert.ok((await getOpacity()) < 0.5);
  server.process.kill("SIGCONT");
  await waitForText(page, "#connection", /frozen/);
  assert.equal(await getOpacity(), "1");

  await server.stopProcess();
  await waitForText(page, "#outage", /stopped or moved.*another port.*console WORLD viewer/s);
  await server.startProcess(new URL(server.address).port);
  await waitForText(page, "#outage", /has restarted.*console WORLD viewer/s);
  server.runCommands("setblock 5 2 5 test:press_core");
  await page.goto(server.viewerUrl);
  await page.locator("#outage").waitFor({ state: "hidden" });
  await waitForText(page, "#labels", /Press/);
  await waitForText(page, "#inspector", /5 2 5.*test:press_core/s);
  assert.equal(await page.locator("#clip-height").innerText(), "Up to y = 2");
  assert.equal(await page.locator("#clip").inputValue(), "2");
});

test("on a phone every tab fits the screen, and the inspector leaves the scene visible", async (t) => {
  const viewport = { width: 375, height: 667 };
  const { page } = await openFactory(t, [...createSiteCommands(0, 0, 1, 5), "tick step 100"], { viewport });
  for (const name of ["Power", "Production", "Recipes", "Definitions", "Machines"]) {
    await selectTab(page, name);
    await page.locator("[role=tabpanel]:visible .row, [role=tabpanel]:visible .recipe").first().waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width);
  }
  await page.getByRole("button", { name: "Smelter at 5 2 5" }).click();
  await page.locator("#inspector").waitFor();
  const [scene, inspector] = [
    await page.locator("#world").boundingBox(),
    await page.locator("#inspector").boundingBox(),
  ];
  assert.ok(scene.height > 200 && inspector.y >= scene.y + scene.height);
  await page.getByRole("button", { name: "Close" }).click();
  await page.locator("#inspector").waitFor({ state: "hidden" });
});
