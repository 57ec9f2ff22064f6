// Installs one release of an app into a folder of its own.

import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** @import { Release } from './app.mjs' */

// Source packages need newer build tools than their own day had, yet ones with `pkg_resources`.
const BUILD_TOOLS = { setuptools: '2025-01-01', wheel: '2025-01-01' };

/**
 * Does nothing if the folder already holds this release.
 * @param {Release} release
 * @param {string} folder
 */
export function install(release, folder) {
  const receipt = join(folder, 'release.json');
  const wanted = JSON.stringify(release);
  if (existsSync(receipt) && readFileSync(receipt, 'utf8') === wanted) return;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });

  /** @type {(command: string, ...args: string[]) => unknown} */
  const run = (command, ...args) => execFileSync(command, args, { cwd: folder, stdio: 'pipe', maxBuffer: 1e8 });
  const { asOf, later, python = '3', pypi, npm } = release;
  if (pypi) {
    const exceptions = Object.entries({ ...BUILD_TOOLS, ...later }).map(([name, day]) => `--exclude-newer-package=${name}=${day}`);
    run('uv', 'venv', '--python', python, 'env');
    run('uv', 'pip', 'install', '--python', 'env', ...(asOf ? ['--exclude-newer', asOf, ...exceptions] : []), ...pypi);
  }
  if (npm) {
    writeFileSync(join(folder, 'package.json'), '{ "private": true }\n');
    const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--legacy-peer-deps'];
    run('npm', 'install', ...flags, ...(asOf ? ['--before', asOf] : []), ...npm);
  }
  writeFileSync(receipt, wanted);
}
