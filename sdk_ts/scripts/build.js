// Builds dist/ unless it already matches its inputs. Freshness goes by content, never by file times.

import { execFileSync, execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const INPUTS = ["package.json", "package-lock.json", "tsconfig.json", "scripts", "src"];
const STAMP = "node_modules/.cave-sdk-build";
// Children write to stderr, because `npm pack --json` owns stdout.
const CHILD = { stdio: ["ignore", 2, 2] };

/** @type {(path: string) => string[]} */
function filesAt(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesAt(join(path, name)));
}

/** @type {(paths: string[]) => string} */
function digest(paths) {
  const hash = createHash("sha256");
  for (const file of paths.flatMap(filesAt)) hash.update(`${file}\0`).update(readFileSync(file)).update("\0");
  return hash.digest("hex");
}

/** @type {(file: string) => string} */
function textOf(file) {
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}

/** @type {() => boolean} */
function dependenciesMatchLock() {
  return Object.entries(JSON.parse(textOf("package-lock.json")).packages).every(
    ([folder, { version, optional }]) =>
      optional || !folder || JSON.parse(textOf(join(folder, "package.json")) || "{}").version === version,
  );
}

function build() {
  // npm hands its own flags down to this child, and `npm pack --dry-run` must still get a compiler.
  if (!dependenciesMatchLock()) execSync("npm ci --include=dev --no-dry-run", CHILD);
  const inputs = digest(INPUTS);
  if (textOf(STAMP) === inputs + digest(["dist"])) return;
  rmSync("dist", { recursive: true, force: true });
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], CHILD);
  writeFileSync(STAMP, inputs + digest(["dist"]));
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
try {
  build();
} catch (error) {
  console.error(`cave-sdk did not build: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
