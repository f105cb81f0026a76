// Runs a TypeScript file, which Node 20 cannot do by itself.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const outfile = resolve("node_modules/.cache/run.mjs");
await build({
  entryPoints: process.argv.slice(2, 3),
  outfile,
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
});
await import(pathToFileURL(outfile).href);
