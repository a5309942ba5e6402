import assert from "node:assert/strict";
import { after, before } from "node:test";
import { decodePixels, launchBrowser } from "./browser.js";
import { waitUntil } from "./server-fixture.js";

/**
 * Runs Chromium for the tests of one file. Returns a function that opens a page until its test ends, and
 * fails that test if the page throws or requests anything from another origin.
 */
export function useBrowser() {
  let browser;
  before(async () => {
    browser = await launchBrowser();
  });
  after(() => browser.close());
  return async (t, url, viewport = { width: 960, height: 560 }) => {
    const page = await browser.newPage({ viewport });
    const errors = [];
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => errors.push(error));
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) errors.push(request.url());
    });
    t.after(async () => {
      await page.close();
      assert.deepEqual(errors, []);
    });
    await page.goto(url);
    return page;
  };
}

export function waitForText(page, selector, pattern) {
  return waitUntil(async () => assert.match(await page.locator(selector).innerText(), pattern));
}

/**
 * Waits until some screen pixel within `radius` of the center of the canvas satisfies `predicate(red, green,
 * blue)`, or none does if `expected` is false.
 */
export function waitForPixel(page, radius, predicate, expected = true) {
  return waitUntil(async () => {
    const { x, y, width, height } = await page.locator("#world").boundingBox();
    const clip = {
      x: x + width / 2 - radius,
      y: y + height / 2 - radius,
      width: 2 * radius,
      height: 2 * radius,
    };
    const pixels = await decodePixels(page, await page.screenshot({ clip }));
    assert.equal(
      pixels.some((pixel) => predicate(...pixel)),
      expected,
      `${predicate}`,
    );
  });
}

/** Returns a predicate for `waitForPixel` that accepts colors near `hexColor`, such as `#4fe0b0`. */
export function matchColor(hexColor) {
  const channels = [...Buffer.from(hexColor.slice(1), "hex")];
  return (...pixel) => pixel.every((value, index) => Math.abs(value - channels[index]) < 12);
}
