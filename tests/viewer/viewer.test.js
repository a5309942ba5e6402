// Tests the viewer in a real browser. The URL's `at` parameter centers the canvas on a block.
import assert from "node:assert/strict";
import { test } from "node:test";
import { waitUntilLoaded } from "./browser.js";
import { matchColor, useBrowser, waitForPixel, waitForText } from "./page-fixture.js";
import { ServerFixture, waitUntil } from "./server-fixture.js";

const kiln = {
  layers: [
    ["BBB", "BBB"],
    ["BBB", "BCB"],
  ],
  keys: { B: "test:brick", C: "test:door" },
  core: "C",
};
const pack = {
  "blocks/brick.json": { color: "#808080" },
  "blocks/red.json": { color: "#c80000" },
  "blocks/door.json": { color: "#804000" },
  "blocks/wire.json": { signal: { type: "wire", color: "blue" } },
  "blocks/lever.json": { signal: { type: "switch" } },
  "blocks/not.json": { color: "#808080", signal: { type: "gate", op: "not" } },
  "blocks/cable.json": { power: { nodes: [{ type: "connector" }] } },
  "blocks/dynamo.json": { power: { nodes: [{ type: "producer", watts: 1000 }] } },
  "blocks/lamp.json": { color: "#e0e000", power: { nodes: [{ type: "consumer", watts: 100 }] } },
  "multiblocks/kiln.json": kiln,
  "assemblies/pottery.json": {
    roles: { kiln: { definition: "test:kiln", min: 2, max: 2 } },
    connections: [{ from: "kiln", to: "kiln", type: "proximity", radius: 4 }],
  },
};

const openPage = useBrowser();

async function openViewer(t, target, commands, options) {
  const server = await ServerFixture.start(t, pack, options);
  server.runCommands(...commands);
  const page = await openPage(t, `${server.viewerUrl}&at=${target}`);
  await waitUntilLoaded(page);
  return { server, page };
}

const isOutline = (red, green, blue) => red > 110 && red < 140 && green > 165 && blue > 225;
const isAssemblyArc = (red, green, blue) => red > 160 && green < 170 && blue > 235;
const isGhost = (red, green, blue) => red > 200 && green > 140 && green < 190 && blue < 100;

test("hovering a machine shows inspect, and the machine breaks and re-forms live", async (t) => {
  const { server, page } = await openViewer(t, "1,1,1", [
    "fill 0 0 0 2 1 1 test:brick",
    "setblock 1 0 1 test:door",
    "clone 0 0 0 2 1 1 4 0 0",
  ]);
  await waitForText(page, "#machines", /Pottery at 1 0 1\s+formed\s+2 members/);
  await waitForPixel(page, 70, isOutline);
  await waitForPixel(page, 70, isAssemblyArc);
  await page.locator("#world").hover();
  await waitForText(
    page,
    "#inspector",
    /1 1 1\s+test:brick\s+multiblock 1\s+formed\s+test:kiln\s+assembly 1\s+formed\s+test:pottery/i,
  );
  await waitForPixel(page, 70, isGhost, false);

  server.runCommands("setblock 1 1 1 air");
  await waitForText(page, "#machines", /Kiln at 1 1 1\s+unformed\s+1 block is missing or wrong/);
  await waitForText(page, "#inspector", /minecraft:air.*unformed.*Needs here\s+test:brick/s);
  await waitForText(page, "#statistics", /Structures\s*1\s*Assemblies\s*0/);
  await waitForPixel(page, 70, isGhost);
  await waitForPixel(page, 70, isAssemblyArc, false);

  server.runCommands("setblock 1 1 1 test:brick");
  await waitForText(page, "#inspector", /multiblock 3\s+formed/i);
  await waitForPixel(page, 70, isGhost, false);
});

test("a wire is bright or dark, and a gate shows its input and output, at the edge of the world", async (t) => {
  const x = 30_000_000;
  const { server, page } = await openViewer(t, `${x},0,0`, [
    `fill ${x - 3} 0 0 ${x} 0 0 test:wire`,
    `setblock ${x - 4} 0 0 test:lever`,
  ]);
  const [isDark, isBright] = [
    (red, _, blue) => blue > 2 * red + 30 && blue < 130,
    (_, green, blue) => blue > 170 && green < 60,
  ];
  await waitForPixel(page, 2, isDark);
  server.runCommands(`signal set ${x - 4} 0 0 on`);
  await waitForPixel(page, 2, isBright);
  server.runCommands(`setblock ${x} 0 0 test:not[facing=east]`);
  await waitForPixel(page, 25, (red, green, blue) => red < 90 && green > 130 && blue > 190);
  await waitForPixel(page, 25, (red, green, blue) => red > 190 && green > 90 && blue < 80);
});

test("cables show their load, consumers whether they are lit, and the card both", async (t) => {
  const { server, page } = await openViewer(t, "0,0,0", [
    "fill -3 0 0 3 0 0 test:cable",
    "setblock -4 0 0 test:dynamo",
    "setblock 4 0 0 test:lamp",
    "tick step",
  ]);
  const isLit = (red, green, blue) => red > 200 && green > 200 && blue < 90;
  await page.getByRole("tab", { name: "Power" }).click();
  await waitForText(page, "#networks", /Supply\s+1 kW\s+Demand\s+100 W/);
  await waitForPixel(page, 2, (red, green) => green > 2 * red && green > 120);
  await waitForPixel(page, 130, isLit);
  server.runCommands("power set 4 0 0 watts=2500", "tick step");
  await waitForText(page, "#networks", /Overloaded.*Demand\s+2.5 kW/s);
  await waitForPixel(page, 2, (red, green) => red > 2 * green && red > 150);
  await waitForPixel(page, 130, isLit, false);
});

test("each side of a block is drawn when the camera turns to it", async (t) => {
  const { page } = await openViewer(t, "0,0,0", ["setblock 0 0 0 test:red"]);
  const { x, y, width, height } = await page.locator("#world").boundingBox();
  // The camera starts 36 degrees above the horizon. A drag of the canvas's height is a full turn.
  const steps = [
    { yaw: 0, pitch: -36, color: "#a20000" },
    { yaw: 90, pitch: 0, color: "#860000" },
    { yaw: 0, pitch: -80, color: "#600000" },
    { yaw: 90, pitch: 80, color: "#860000" },
    { yaw: 0, pitch: 80, color: "#c80000" },
    { yaw: 90, pitch: -80, color: "#860000" },
  ];
  for (const { yaw, pitch, color } of steps) {
    await page.mouse.move(x + width / 4, y + height / 2);
    await page.mouse.down();
    await page.mouse.move(x + width / 4 + (height * yaw) / 360, y + height / 2 + (height * pitch) / 360);
    await page.mouse.up();
    await waitForPixel(page, 1, matchColor(color));
  }
});

test("the scene is multisampled only if WebGL has a GPU", async (t) => {
  const { page } = await openViewer(t, "0,0,0", ["setblock 0 0 0 test:red"]);
  const isMultisampled = () =>
    page
      .locator("#world canvas")
      .evaluate((canvas) => canvas.getContext("webgl2").getContextAttributes().antialias);
  assert.equal(await isMultisampled(), false);
  await page.addInitScript(() => {
    const { getParameter } = WebGL2RenderingContext.prototype;
    const unmaskedRenderer = 0x9246;
    WebGL2RenderingContext.prototype.getParameter = function (name) {
      return name === unmaskedRenderer ? "A GPU" : getParameter.call(this, name);
    };
  });
  await page.reload();
  assert.equal(await isMultisampled(), true);
  await waitForPixel(page, 10, matchColor("#c80000"));
});

test("a command that fails does not lose the others in its batch", async (t) => {
  const { page } = await openViewer(t, "0,0,0", ["setblock 0 0 0 test:red"]);
  await page.addInitScript(() => {
    const { send } = WebSocket.prototype;
    globalThis.failedBatchCount = 0;
    WebSocket.prototype.send = function (text) {
      const message = JSON.parse(text);
      if (message.commands?.push("power network 9 9 9")) globalThis.failedBatchCount++;
      send.call(this, JSON.stringify(message));
    };
  });
  await page.reload();
  await waitForPixel(page, 10, matchColor("#c80000"));
  assert.ok((await page.evaluate("failedBatchCount")) > 0);
});

test("saving a file shows its errors as text, and then the new definition layer by layer", async (t) => {
  const { server, page } = await openViewer(
    t,
    "0,0,0",
    ["setblock 0 0 0 test:brick"],
    ["--frozen", "--watch"],
  );
  await page.getByRole("tab", { name: "Definitions" }).click();
  await waitForText(page, "#preview", /Kiln\s+Layer 2 of 2\s+B\s+test:brick\s+11\s+C\s+test:door core\s+1/);

  const markup = "<img src=x onerror=alert(1)>";
  server.writePackFile("multiblocks/kiln.json", `{"layers": ["B"],\n "keys": {"B": "${markup}"}}`);
  await waitForText(page, "#errors", /1 error.*kiln\.json:2:16.*<img src=x onerror=alert\(1\)>/s);
  assert.equal(await page.locator("img").count(), 0);

  server.writePackFile("multiblocks/kiln.json", {
    ...kiln,
    layers: [["B"], ...kiln.layers],
    stats: { [markup]: 7 },
  });
  await waitForText(
    page,
    "#preview",
    /Layer 3 of 3\s+B\s+test:brick\s+12.*<img src=x onerror=alert\(1\)>\s+7/s,
  );
  await page.locator("#errors").waitFor({ state: "hidden" });
  assert.equal(await page.locator("img").count(), 0);
  const capturePlan = () =>
    page
      .locator(".drawings canvas")
      .last()
      .evaluate((canvas) => canvas.toDataURL());
  const topLayerPlan = await capturePlan();
  await page.getByRole("slider", { name: "Layer", exact: true }).fill("1");
  await waitForText(page, "#preview", /Layer 1 of 3/);
  assert.notEqual(await capturePlan(), topLayerPlan);
});

test("a million blocks load, can be clipped, and request no frames while idle", async (t) => {
  const { server, page } = await openViewer(t, "50,99,50", [
    "fill 0 0 0 99 99 99 test:brick",
    "fill 0 90 0 99 90 99 sand",
  ]);
  await page.locator("#clip").fill("90");
  await page.locator("#world").hover();
  await waitForText(page, "#inspector", /\d+ 90 \d+\s+minecraft:sand/);
  await waitUntilLoaded(page);
  await page.evaluate(() => {
    const request = requestAnimationFrame;
    globalThis.frameRequestCount = 0;
    globalThis.requestAnimationFrame = (draw) => ++globalThis.frameRequestCount && request(draw);
  });
  for (const tick of [1, 2]) {
    server.runCommands("tick step");
    await waitForText(
      page,
      "#statistics",
      new RegExp(`Blocks\\s*1,000,000.*Tick\\s*${tick}\\s*Tick time`, "s"),
    );
  }
  assert.equal(await page.evaluate("frameRequestCount"), 0);
  server.runCommands("fill 0 90 0 99 90 99 gravel");
  await waitForText(page, "#inspector", /minecraft:gravel/);
  await waitUntil(async () => assert.ok((await page.evaluate("frameRequestCount")) > 0));
});

test("without the token the page shows no world data, and reports the invalid token", async (t) => {
  const server = await ServerFixture.start(t, pack);
  const page = await openPage(t, `${server.address}/#token=stale`);
  await waitForText(page, "#outage", /no valid token/);
  assert.equal(await page.locator("#statistics").innerText(), "");
});
