// usage: node benchmark.js DATAPACKS EXECUTABLE...
// For each build of the server, measures the time from opening the viewer until the complete picture of a
// 270,000-block world is on the screen. DATAPACKS holds the demo pack of the first release, which every build
// accepts. tools/bench/viewer runs this.
import assert from "node:assert/strict";
import { decodePixels, launchBrowser, waitUntilLoaded } from "./browser.js";
import { createFourSiteCommands, factoryPack } from "./factory.js";
import { ServerFixture } from "./server-fixture.js";

const [datapacksDirectory, ...executablePaths] = process.argv.slice(2);

/** A new window of Chromium loads its own user interface, which takes over a second of CPU time. */
const browserStartMs = 5000;

/** Returns the commands that copy the demo factory until there are 250, at four sites. */
function createDemoCopyCommands() {
  return Array.from({ length: 249 }, (_, copy) => {
    const [site, index] = [(copy + 1) % 4, (copy + 1) >> 2];
    const [x, z] = [100_000 * (site & 1) + 40 * (index % 8), 100_000 * (site >> 1) + 40 * (index >> 3)];
    return `clone -13 0 -27 20 7 10 ${x - 13} 0 ${z - 27}`;
  });
}

/** Each has 2,000 structures, at four sites that are 100,000 blocks apart. */
const scenes = {
  demo_copies: {
    pack: {},
    options: ["--datapacks", datapacksDirectory, "--setup", "demo:build"],
    commands: createDemoCopyCommands(),
    blockCount: 270_750,
  },
  smelters: { pack: factoryPack, options: [], commands: createFourSiteCommands(20, 25), blockCount: 272_000 },
};

/** Returns the fraction of the 3D view in the screenshot `png` that is brighter than the background. */
async function computeCoverage(page, png) {
  const pixels = await decodePixels(page, png, await page.locator("#world").boundingBox());
  return pixels.filter(([red]) => red > 40).length / pixels.length;
}

/** Returns a PNG of the page. `page.screenshot` would also load scripts into it, and compress slowly. */
async function captureScreenshot(session) {
  const { data } = await session.send("Page.captureScreenshot", { optimizeForSpeed: true });
  return Buffer.from(data, "base64");
}

async function measureFirstPicture(executablePath, { pack, options, commands, blockCount }) {
  const cleanups = [];
  const scope = { after: (cleanup) => cleanups.push(cleanup) };
  try {
    const server = await ServerFixture.start(scope, pack, options, executablePath);
    const status = server.runCommands(...commands, "status");
    assert.deepEqual([status.blocks, status.multiblocks], [blockCount, 2000]);
    const browser = await launchBrowser();
    scope.after(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
    const session = await page.context().newCDPSession(page);
    await page.waitForTimeout(browserStartMs);

    const start = performance.now();
    await page.goto(server.viewerUrl);
    await waitUntilLoaded(page);
    const png = await captureScreenshot(session);
    const seconds = (performance.now() - start) / 1000;

    await page.waitForTimeout(5000);
    const coverage = await computeCoverage(page, png);
    const finalCoverage = await computeCoverage(page, await captureScreenshot(session));
    assert.ok(coverage > 0.1, `blocks cover ${coverage} of the picture; expected over 0.1`);
    assert.ok(coverage > 0.98 * finalCoverage, `coverage rose from ${coverage} to ${finalCoverage}`);
    return seconds;
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

for (const [name, scene] of Object.entries(scenes)) {
  for (const executablePath of executablePaths)
    console.log(
      `${name}  ${(await measureFirstPicture(executablePath, scene)).toFixed(2)} s  ${executablePath}`,
    );
}
