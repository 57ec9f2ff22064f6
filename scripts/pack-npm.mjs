// Packs each built binary as an npm package, and a launcher that depends on them. Prints the path of
// the launcher's tarball. The packages are named after the one in npm/package.json.

import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const USAGE = `Usage: node scripts/pack-npm.mjs [--out DIR] [--repository URL] [--for-registry] [PLATFORM=BINARY]...

PLATFORM is as Node names it, such as linux-x64, darwin-arm64 or win32-x64.
The defaults are this machine's binary in target/release, and --out target/npm.
With --for-registry the launcher names the other packages by version, and otherwise by their files.`;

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
function sharedFields(repository) {
  const cargo = fs.readFileSync(join(root, 'Cargo.toml'), 'utf8');
  const table = cargo.split(/^(?=\[)/m).find((each) => each.startsWith('[package]')) ?? '';
  /** @param {string} key Its value must be on one line, where TOML and JSON agree. */
  const field = (key) => {
    const value = new RegExp(`^${key} *= *(".*"|\\[.*\\])`, 'm').exec(table)?.[1];
    if (!value) throw new Error(`Cargo.toml has no ${key} under [package]`);
    return JSON.parse(value);
  };
  return {
    ...Object.fromEntries(['version', 'description', 'license'].map((key) => [key, field(key)])),
    repository: repository && { type: 'git', url: `git+${repository}.git` },
  };
}

/** @type {(manifest: object, files: Record<string, string>, out: string) => string} The tarball's path. */
function pack(manifest, files, out) {
  const stage = fs.mkdtempSync(join(tmpdir(), 'tenure-npm-'));
  try {
    fs.writeFileSync(join(stage, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
    for (const [name, path] of Object.entries({ ...files, LICENSE: join(root, 'LICENSE') })) {
      fs.copyFileSync(path, join(stage, name));
      if (name.startsWith('tenure')) fs.chmodSync(join(stage, name), 0o755);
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

/** @type {(binaries: Map<string, string>, out: string, isForRegistry: boolean, repository?: string) => string} */
function packAll(binaries, out, isForRegistry, repository) {
  const launcher = JSON.parse(fs.readFileSync(join(root, 'npm/package.json'), 'utf8'));
  /** @type {Record<string, unknown>} */
  const shared = sharedFields(repository);
  const dependencies = [...binaries].map(([platform, path]) => {
    const name = `${launcher.name}-${platform}`;
    const [os, cpu] = platform.split('-');
    // Yarn would otherwise keep the package in a zip, where a binary cannot run.
    const manifest = { name, ...shared, os: [os], cpu: [cpu], preferUnplugged: true };
    const tarball = pack(manifest, { [fileName(platform)]: path }, out);
    // Anyone could publish under a name that is not published yet, so npm must not look it up.
    return [name, isForRegistry ? shared.version : `file:${tarball}`];
  });
  const manifest = { ...launcher, ...shared, optionalDependencies: Object.fromEntries(dependencies) };
  return pack(manifest, { 'launcher.cjs': join(root, 'npm/launcher.cjs'), 'README.md': join(root, 'README.md') }, out);
}

try {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      out: { type: 'string' },
      repository: { type: 'string' },
      'for-registry': { type: 'boolean', default: false },
      help: { type: 'boolean', short: 'h' },
    },
  });
  const out = values.out ?? join(root, 'target/npm');
  console.log(values.help ? USAGE : packAll(binariesOf(positionals), out, values['for-registry'], values.repository));
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 2;
}
