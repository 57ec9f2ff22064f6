// Packs built binaries and their launcher into one npm tarball, and prints its path.

import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const USAGE = `Usage: node scripts/pack-npm.mjs [--out DIR] [--repository URL] [PLATFORM=BINARY]...

PLATFORM is as Node names it, such as linux-x64, darwin-arm64 or win32-x64.
The defaults are this machine's binary in target/release, and --out target/npm.`;

const root = fileURLToPath(new URL('..', import.meta.url));

/** @type {(platform: string) => string} */
const fileName = (platform) => (platform.startsWith('win32-') ? 'tenure.exe' : 'tenure');

/** @type {(given: string[]) => Map<string, string>} The binary of each platform. */
function binariesOf(given) {
  const here = `${process.platform}-${process.arch}`;
  const binaries = new Map();
  for (const pair of given.length ? given : [`${here}=${join(root, 'target/release', fileName(here))}`]) {
    const [, platform, path] = /^([a-z][a-z0-9]*-[a-z0-9]+)=(.+)$/.exec(pair) ?? [];
    if (!path) throw new Error(`${pair} is not PLATFORM=BINARY\n\n${USAGE}`);
    if (binaries.has(platform)) throw new Error(`${platform} is given twice`);
    if (!fs.statSync(path, { throwIfNoEntry: false })?.isFile()) {
      throw new Error(`there is no binary at ${path}\nBuild it with \`cargo build --release --locked\`.`);
    }
    binaries.set(platform, path);
  }
  return binaries;
}

/** @param {string | undefined} repository */
function manifest(repository) {
  const cargo = fs.readFileSync(join(root, 'Cargo.toml'), 'utf8');
  const table = cargo.split(/^(?=\[)/m).find((each) => each.startsWith('[package]')) ?? '';
  /** @param {string} key Its value must be on one line, where TOML and JSON agree. */
  const field = (key) => {
    const value = new RegExp(`^${key} *= *(".*"|\\[.*\\])`, 'm').exec(table)?.[1];
    if (!value) throw new Error(`Cargo.toml has no ${key} under [package]`);
    return JSON.parse(value);
  };
  // No `os` or `cpu`: they would fail a whole project's install for one colleague's machine.
  return {
    ...Object.fromEntries(['name', 'version', 'description', 'license', 'keywords'].map((key) => [key, field(key)])),
    repository: repository && { type: 'git', url: `git+${repository}.git` },
    bin: { tenure: 'launcher.cjs' },
    engines: { node: '>=20.19' },
    // Yarn would keep the package in a zip, where a binary cannot run.
    preferUnplugged: true,
  };
}

/** @type {(binaries: Map<string, string>, out: string, repository?: string) => string} */
function pack(binaries, out, repository) {
  const stage = fs.mkdtempSync(join(tmpdir(), 'tenure-npm-'));
  try {
    fs.writeFileSync(join(stage, 'package.json'), `${JSON.stringify(manifest(repository), null, 2)}\n`);
    fs.copyFileSync(join(root, 'npm/launcher.cjs'), join(stage, 'launcher.cjs'));
    for (const name of ['README.md', 'LICENSE']) fs.copyFileSync(join(root, name), join(stage, name));
    for (const [platform, path] of binaries) {
      const folder = join(stage, 'binaries', platform);
      fs.mkdirSync(folder, { recursive: true });
      fs.copyFileSync(path, join(folder, fileName(platform)));
      fs.chmodSync(join(folder, fileName(platform)), 0o755);
    }
    // Through a shell, because on Windows npm is a batch file.
    const name = execSync('npm pack --loglevel=error --json=false', { cwd: stage, encoding: 'utf8' }).trim();
    fs.mkdirSync(out, { recursive: true });
    fs.copyFileSync(join(stage, name), join(out, name));
    return resolve(out, name);
  } finally {
    fs.rmSync(stage, { recursive: true, force: true });
  }
}

try {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { out: { type: 'string' }, repository: { type: 'string' }, help: { type: 'boolean', short: 'h' } },
  });
  const out = values.out ?? join(root, 'target/npm');
  console.log(values.help ? USAGE : pack(binariesOf(positionals), out, values.repository));
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 2;
}
