import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const PACKAGE = fileURLToPath(new URL("..", import.meta.url));

test("the build never leaves stale output", (t) => {
  const root = fs.mkdtempSync(join(tmpdir(), "cave-sdk-build-"));
  t.after(() => fs.rmSync(root, { recursive: true }));
  const at = (path) => join(root, path);
  const build = () => spawnSync(process.execPath, [at("scripts/build.js")]).status;
  for (const path of ["package.json", "package-lock.json", "tsconfig.json", "scripts"]) {
    fs.cpSync(join(PACKAGE, path), at(path), { recursive: true });
  }
  for (const folder of ["src", "node_modules"]) fs.mkdirSync(at(folder));
  for (const name of fs.readdirSync(join(PACKAGE, "node_modules")).filter((name) => name[0] !== ".")) {
    fs.symlinkSync(join(PACKAGE, "node_modules", name), at(`node_modules/${name}`), "junction");
  }

  fs.writeFileSync(at("src/old.ts"), "export const n = 1;");
  assert.equal(build(), 0);
  const builtAt = fs.statSync(at("dist/old.js")).mtimeMs;
  assert.equal(build(), 0);
  assert.equal(fs.statSync(at("dist/old.js")).mtimeMs, builtAt, "nothing changed, so nothing is rebuilt");

  fs.renameSync(at("src/old.ts"), at("src/new.ts"));
  assert.equal(build(), 0);
  assert.deepEqual(fs.readdirSync(at("dist")), ["new.d.ts", "new.js"]);

  fs.writeFileSync(at("dist/new.js"), "edited");
  assert.equal(build(), 0);
  assert.match(fs.readFileSync(at("dist/new.js"), "utf8"), /n = 1/);

  fs.writeFileSync(at("src/new.ts"), "export const n: string = 1;");
  assert.equal(build(), 1);
  assert.ok(!fs.existsSync(at("dist/new.js")));
});
