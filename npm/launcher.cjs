#!/usr/bin/env node
// The `tenure` command of the npm package: runs the binary that it carries for this machine.

const { spawn } = require('node:child_process');
const fs = require('node:fs');
const { constants } = require('node:os');
const { join } = require('node:path');

const BUILD_IT = 'Build tenure with Rust: run `cargo install --locked --path .` in a checkout of it.';

const isWindows = process.platform === 'win32';
const platform = `${process.platform}-${process.arch}`;
const binaries = join(__dirname, 'binaries');
const binary = join(binaries, platform, isWindows ? 'tenure.exe' : 'tenure');

/** @type {(problem: string, next: string) => void} */
function fail(problem, next) {
  console.error(`error: ${problem}\n${next}`);
  process.exitCode = 2;
}

/** @param {NodeJS.ErrnoException} error */
function explain(error) {
  // The file is there, so what is missing is the dynamic loader that it names.
  if (error.code === 'ENOENT' && process.platform === 'linux') {
    fail('this tenure needs glibc, and this system has none (Alpine has musl)', BUILD_IT);
  } else if (error.code === 'EACCES' && !isWindows) {
    fail(`${binary} may not be run`, 'Run `chmod +x` on it, and check that its disk is not mounted noexec.');
  } else {
    fail(`${binary} did not start: ${error.message}`, 'Install the package again.');
  }
}

/** Zip files and some caches drop the executable bit. */
function restoreMode() {
  try {
    if ((fs.statSync(binary).mode & 0o111) !== 0o111) fs.chmodSync(binary, 0o755);
  } catch {
    // If it matters, starting the binary fails and says so.
  }
}

function run() {
  /** @type {NodeJS.Signals[]} */
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP', isWindows ? 'SIGBREAK' : 'SIGQUIT'];
  // On Windows the console tells the binary itself, and `kill` would cut its cleanup short.
  for (const signal of signals) process.on(signal, () => isWindows || child.kill(signal));

  const parent = process.ppid;
  const child = spawn(binary, process.argv.slice(2), { stdio: 'inherit' });
  child.on('error', explain);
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

if (fs.existsSync(binary)) {
  if (!isWindows) restoreMode();
  try {
    run();
  } catch (error) {
    explain(/** @type {NodeJS.ErrnoException} */ (error));
  }
} else {
  const carried = fs.existsSync(binaries) ? fs.readdirSync(binaries) : [];
  if (carried.length === 0 || carried.includes(platform)) {
    fail(`${binary} is missing`, 'Install the package again.');
  } else {
    fail(`this package has no tenure for ${platform}, only for ${carried.join(', ')}`, BUILD_IT);
  }
}
