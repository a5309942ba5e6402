import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

const loadTimeoutMs = 300_000;

export function findExecutable(name) {
  return execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
}

/** Launches the Chromium on PATH, with software rendering and QUIC disabled. */
export function launchBrowser() {
  return chromium.launch({
    executablePath: findExecutable("chromium"),
    args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"],
  });
}

/**
 * Resolves once the page has loaded and rendered the world. Playwright's own waits poll at intervals of up to
 * 500 ms, which the benchmark would count.
 */
export function waitUntilLoaded(page) {
  return page.evaluate(
    (timeoutMs) =>
      new Promise((resolve, reject) => {
        const stage = document.getElementById("stage");
        const resolveIfLoaded = () => stage.ariaBusy === "false" && resolve();
        new MutationObserver(resolveIfLoaded).observe(stage, { attributes: true });
        resolveIfLoaded();
        setTimeout(() => reject(new Error(`#stage is still busy after ${timeoutMs} ms`)), timeoutMs);
      }),
    loadTimeoutMs,
  );
}

/**
 * Returns the pixels of `png`, or of its rectangle `clip`, each as red, green and blue. `page` decodes it.
 */
export async function decodePixels(page, png, clip) {
  const base64 = await page.evaluate(
    async ([pngBase64, clip]) => {
      const pngBytes = Uint8Array.from(atob(pngBase64), (character) => character.charCodeAt(0));
      const image = await createImageBitmap(new Blob([pngBytes]));
      const { x = 0, y = 0, width, height } = clip ?? image;
      const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
      context.drawImage(image, -x, -y);
      const { data } = context.getImageData(0, 0, width, height);
      return btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
    },
    [png.toString("base64"), clip],
  );
  const bytes = Buffer.from(base64, "base64");
  return Array.from({ length: bytes.length / 4 }, (_, index) => [
    ...bytes.subarray(4 * index, 4 * index + 3),
  ]);
}
