// Times `tenure graduate` on a clean ten-step flow against the test that it writes.
//
//   cargo build --release && node benches/graduate.mjs [ROUNDS] [BINARY]
//
// The shop needs no reset between orders, so none is given and none is timed.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const rounds = Number(process.argv[2] ?? 7);
const binary = resolve(process.argv[3] ?? join(root, 'target/release/tenure'));
const project = mkdtempSync(join(tmpdir(), 'tenure-bench-'));
const env = { ...process.env, ADA_PASSWORD: 'tea-at-four-1843' };

/** @type {(program: string, values: string[]) => number} */
function seconds(program, values) {
  const start = performance.now();
  execFileSync(program, values, { cwd: project, env, stdio: 'pipe' });
  return (performance.now() - start) / 1000;
}

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

const shop = spawn(process.execPath, [join(root, 'examples/shop/server.mjs'), '0']);
try {
  const origin = /http\S+/.exec(String(await once(shop.stdout, 'data')))?.[0] ?? '';
  const chain = join(root, 'examples/shop/buy-a-teapot.json');
  const graduate = () => seconds(binary, ['graduate', chain, '--base-url', origin]);
  const test = () => seconds(process.execPath, ['node_modules/@playwright/test/cli.js', 'test']);

  // The first round sets the project up, and warms the caches of both.
  const pairs = Array.from({ length: rounds + 1 }, () => [graduate(), test()]).slice(1);
  const [graduating, testing] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  console.log(`graduate, with all proofs ${graduating.toFixed(2)} s`);
  console.log(`playwright test           ${testing.toFixed(2)} s`);
  console.log(`ratio                     ${(graduating / testing).toFixed(2)} (medians of ${rounds})`);
} finally {
  shop.kill();
  rmSync(project, { recursive: true });
}
