import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const projectRoot = fileURLToPath(new URL("../..", import.meta.url));
export const apiToken = "a+token/with=odd&signs";
export const defaultExecutablePath = process.env.MILLWRIGHT ?? join(projectRoot, "build/millwright");

/** Waits until `check` stops throwing. The timeout only bounds a failure; no test measures it. */
export async function waitUntil(check) {
  for (const deadline = Date.now() + 60_000; ; ) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }
}

/** Runs the server executable on a new world, with HTTP on a free port, until the test ends. */
export class ServerFixture {
  world = mkdtempSync(join(tmpdir(), "millwright-"));
  log = "";

  /** `files` maps paths under `data/test/` to their text or their JSON. */
  static async start(test, files = {}, options = ["--frozen"], executablePath = defaultExecutablePath) {
    const server = Object.assign(new ServerFixture(), { options, executablePath });
    for (const [path, content] of Object.entries(files)) server.writePackFile(path, content);
    test.after(async () => {
      await server.stopProcess().finally(() => rmSync(server.world, { recursive: true }));
    });
    await server.startProcess();
    return server;
  }

  /** A `port` of 0 selects a free one. */
  async startProcess(port = 0) {
    this.log = "";
    this.process = spawn(this.executablePath, ["serve", this.world, "--http-port", port, ...this.options], {
      env: { ...process.env, MILLWRIGHT_API_TOKEN: apiToken },
    });
    this.closePromise = once(this.process, "close");
    this.process.stderr.on("data", (text) => {
      this.log += text;
    });
    await waitUntil(() => {
      if (!this.log.includes("Ready")) throw new Error(`the server is not ready:\n${this.log}`);
    });
    this.address = this.log.match(/HTTP is at ([^,]+)/)[1];
    this.viewerUrl = this.log.match(/The viewer is at (\S+)/)?.[1];
  }

  /** Also stops a process that a test has left suspended. */
  async stopProcess() {
    this.process.kill("SIGCONT");
    this.process.kill();
    const [status] = await this.closePromise;
    if (status !== 0) throw new Error(`the server exited with status ${status}:\n${this.log}`);
  }

  writePackFile(path, content) {
    const file = join(this.world, "datapacks/test/data/test", path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
  }

  /** Runs `commands` over the socket, and returns the data of the last. Throws if one fails. */
  runCommands(...commands) {
    const input = `${commands.join("\n")}\n`;
    const output = execFileSync(this.executablePath, ["console", this.world, "--json"], {
      input,
      encoding: "utf8",
      maxBuffer: 1 << 26,
    });
    return JSON.parse(output.trim().split("\n").at(-1)).data;
  }
}
