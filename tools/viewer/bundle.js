// usage: node bundle.js SOURCE_DIRECTORY
// Bundles the viewer, and writes its files as the C++ list that viewer_files.cpp includes. The build copies this
// script next to the packages that it has installed, and runs it there.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { buildSync } from "esbuild";

const sourceDirectory = process.argv[2];

/** The licenses of the packages in the bundle require their text to be distributed with it. */
const licenses = ["three", "uplot", "@dagrejs/dagre", "@dagrejs/graphlib"]
  .map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`)
  .join("\n\n");

function bundleEntry(entry) {
  return buildSync({
    entryPoints: [`${sourceDirectory}/${entry}`],
    nodePaths: [resolve("node_modules")],
    bundle: true,
    format: "esm",
    minify: true,
    target: "es2022",
    write: false,
  }).outputFiles[0].text;
}

function formatFileEntry(path, type, text) {
  return `{"${path}", "${type}; charset=utf-8", R"viewer_file(${text})viewer_file"sv},\n`;
}

writeFileSync(
  "viewer_files.inc",
  formatFileEntry("/", "text/html", readFileSync(`${sourceDirectory}/index.html`, "utf8")) +
    formatFileEntry("/viewer.js", "text/javascript", bundleEntry("main.ts")) +
    formatFileEntry("/viewer.css", "text/css", bundleEntry("styles/viewer.css")) +
    formatFileEntry("/licenses.txt", "text/plain", licenses),
);
