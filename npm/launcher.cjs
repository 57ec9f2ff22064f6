#!/usr/bin/env node
// The `tenure` command of the npm package: runs the binary from this platform's package.

const { spawn } = require('node:child_process');
const fs = require('node:fs');
const { constants } = require('node:os');
const { dirname, join } = require('node:path');

const BUILD_IT = 'Build tenure with Rust: run `cargo install --locked --path .` in a checkout of it.';

const isWindows = process.platform === 'win32';
const platform = `${process.platform}-${process.arch}`;
/** @type {{ name: string, version: string, optionalDependencies: Record<string, string> }} */
const own = JSON.parse(fs.readFileSync(join(__dirname, 'package.json'), 'utf8'));
const platformPackage = `${own.name}-${platform}`;

/** @type {(problem: string, next: string) => void} */
function fail(problem, next) {
  console.error(`error: ${problem}\n${next}`);
  process.exitCode = 2;
}

/** @type {(binary: string, error: NodeJS.ErrnoException) => void} */
function explain(binary, error) {
  // The file is there, so what is missing is the dynamic loader that it names.
  if (error.code === 'ENOENT' && process.platform === 'linux') {
    fail('this tenure needs glibc, and this system has none (Alpine has musl)', BUILD_IT);
  } else if (error.code === 'EACCES' && !isWindows) {
    fail(`${binary} may not be run`, 'Run `chmod +x` on it, and check that its disk is not mounted noexec.');
  } else {
    fail(`${binary} did not start: ${error.message}`, 'Install the package again.');
  }
}

/** @type {(binary: string) => void} Zip files and some caches drop the executable bit. */
function restoreMode(binary) {
  try {
    if ((fs.statSync(binary).mode & 0o111) !== 0o111) fs.chmodSync(binary, 0o755);
  } catch {
    // If it matters, starting the binary fails and says so.
  }
}

/** @param {string} binary */
function run(binary) {
  /** @type {NodeJS.Signals[]} */
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP', isWindows ? 'SIGBREAK' : 'SIGQUIT'];
  // On Windows the console tells the binary itself, and `kill` would cut its cleanup short.
  for (const signal of signals) process.on(signal, () => isWindows || child.kill(signal));

  const parent = process.ppid;
  const child = spawn(binary, process.argv.slice(2), { stdio: 'inherit' });
  child.on('error', (error) => explain(binary, error));
  child.on('exit', (code, signal) => {
    process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 2);
    // A shell stops its loop only if the command died of the signal.
    if (signal && signals.includes(signal)) process.removeAllListeners(signal).kill(process.pid, signal);
  });

  // npx signals only the shell between us, and dash dies without passing that on.
  if (!isWindows && process.env.npm_lifecycle_event === 'npx') {
    setInterval(() => process.ppid === parent || child.kill('SIGTERM'), 200).unref();
  }
}

/** The manifest's path, if the platform's package is installed. */
function findPlatformPackage() {
  try {
    return require.resolve(`${platformPackage}/package.json`);
  } catch {
    return undefined;
  }
}

function main() {
  const offered = Object.keys(own.optionalDependencies).map((name) => name.slice(own.name.length + 1));
  if (!offered.includes(platform)) {
    return fail(`there is no tenure for ${platform}, only for ${offered.join(', ')}`, BUILD_IT);
  }
  const manifest = findPlatformPackage();
  const binary = join(dirname(manifest ?? ''), isWindows ? 'tenure.exe' : 'tenure');
  if (!manifest || !fs.existsSync(binary)) {
    return fail(
      `the package ${platformPackage}, which has the binary, is not installed`,
      `Install ${own.name} again on this machine, without --omit=optional.`,
    );
  }
  const { version } = JSON.parse(fs.readFileSync(manifest, 'utf8'));
  if (version !== own.version) {
    return fail(`${platformPackage} is ${version}, but ${own.name} is ${own.version}`, `Install ${own.name} again.`);
  }
  if (!isWindows) restoreMode(binary);
  try {
    run(binary);
  } catch (error) {
    explain(binary, /** @type {NodeJS.ErrnoException} */ (error));
  }
}

main();
