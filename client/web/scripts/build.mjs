// Builds dist/, which `rgt` embeds. With --check it only compares.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/index.css", out: "app" },
    { in: "src/highlight/worker.ts", out: "highlight" },
  ],
  outdir: "dist",
  bundle: true,
  minify: true,
  target: "es2023",
  lineLimit: 500,
  legalComments: "none",
  banner: { js: "/* The libraries' licences are in licences.txt. */" },
  metafile: true,
  write: false,
});

/** @param {string} name */
function notice(name) {
  const folder = `node_modules/${name}`;
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} has no licence file`);
  const { version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  return `${name} ${version}\n\n${readFileSync(`${folder}/${licence}`, "utf8").trim()}\n`;
}

const bundled = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []),
);
const files = new Map(outputFiles.map((file) => [basename(file.path), file.text]));
for (const name of readdirSync("static")) files.set(name, readFileSync(`static/${name}`, "utf8"));
files.set(
  "licences.txt",
  [...bundled]
    .sort()
    .map(notice)
    .join(`\n${"-".repeat(80)}\n\n`),
);

for (const [name, text] of files) {
  if (!process.argv.includes("--check")) writeFileSync(`dist/${name}`, text);
  else if (readFileSync(`dist/${name}`, "utf8") !== text) {
    console.error(`dist/${name} is not what the sources build: run \`npm run build\` in client/web, and commit it`);
    process.exitCode = 1;
  }
}
