// A smoke test in Debian's Firefox. Playwright drives only its own build of Firefox, so this uses Puppeteer.
import assert from "node:assert/strict";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { findExecutable, waitUntilLoaded } from "./browser.js";
import { createSiteCommands, factoryPack } from "./factory.js";
import { ServerFixture, waitUntil } from "./server-fixture.js";

test("Firefox lists machines, plots a network and draws a plan", async (t) => {
  const server = await ServerFixture.start(t, factoryPack);
  server.runCommands(...createSiteCommands(0, 0, 1, 5), "tick step 30");
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: findExecutable("firefox-esr"),
    timeout: 120_000,
  });
  t.after(() => browser.close());
  const page = await browser.newPage();
  const errors = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => errors.push(error));
  const waitForText = (selector, pattern) =>
    waitUntil(async () =>
      assert.match(await page.$eval(selector, (element) => element.textContent), pattern),
    );

  await page.goto(server.viewerUrl);
  await waitUntilLoaded(page);
  await waitForText("#machines", /4 running, 1 stopped/);
  await waitForText("#labels", /Smelterno inputs/);
  await page.click("[aria-controls=networks]");
  await page.waitForSelector("#networks canvas");
  await waitForText("#networks", /Supply10 kWDemand400 W/);
  await page.click("[aria-controls=recipes]");
  await page.type("[name=resource]", "test:plate\n");
  await waitForText(".flow", /4 × Press/);

  // Without a GPU, headless Firefox may have no WebGL. The page must then say so.
  const hasWebGl = await page.evaluate(() => document.createElement("canvas").getContext("webgl2") !== null);
  t.diagnostic(`WebGL 2 is ${hasWebGl ? "available" : "unavailable"}`);
  assert.equal(await page.$eval("#notice", (element) => element.hidden), hasWebGl);
  assert.deepEqual(errors, []);
});
