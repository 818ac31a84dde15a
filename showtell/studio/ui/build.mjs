// Builds the page into the Python package. With --check, fails if what is there differs.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const STATIC = "../static";

const { outputFiles, metafile } = await build({
  entryPoints: { studio: "src/main.tsx", style: "src/style.css" },
  outdir: STATIC,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox128", "safari17.5"],
  legalComments: "none",
  banner: {
    js: "/* Built from showtell/studio/ui/. The libraries' licences are in licences.txt. */",
  },
  loader: { ".woff2": "file" },
  assetNames: "[name]",
  metafile: true,
  write: false,
});

const bundled = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const licences = [...new Set(bundled)].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return `${name} ${version}\n\n${readFileSync(join(folder, "LICENSE"), "utf8").trim()}\n`;
});

const files = new Map([
  ...outputFiles.map((file) => [basename(file.path), Buffer.from(file.contents)]),
  ...readdirSync("public").map((name) => [name, readFileSync(join("public", name))]),
  ["licences.txt", Buffer.from(licences.join("\n\n"))],
]);

if (process.argv.includes("--check")) {
  const there = new Map(readdirSync(STATIC).map((n) => [n, readFileSync(join(STATIC, n))]));
  const names = new Set([...files.keys(), ...there.keys()]);
  const stale = [...names].filter(
    (name) => !there.get(name)?.equals(files.get(name) ?? Buffer.of()),
  );
  if (stale.length) {
    console.error(`Not what the source builds: ${stale.join(", ")}. Run \`make ui\`.`);
    process.exit(1);
  }
} else {
  rmSync(STATIC, { recursive: true, force: true });
  mkdirSync(STATIC);
  for (const [name, content] of files) writeFileSync(join(STATIC, name), content);
}
