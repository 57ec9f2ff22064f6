// Times `tenure check` beside oxlint and ESLint with eslint-plugin-playwright, on generated suites.
//
//   cargo build --release && node benches/check.mjs [--rounds N] [--binary PATH] [--keep]
//
// It needs GNU time at /usr/bin/time, for CPU time and peak memory.

import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import playwright from 'eslint-plugin-playwright';
import { recall, scriptsIn } from './check/recall.mjs';
import { writeSuite } from './check/suite.mjs';

const AREAS = 100;

const root = fileURLToPath(new URL('..', import.meta.url));
const { values: options } = parseArgs({
  options: {
    rounds: { type: 'string', default: '5' },
    binary: { type: 'string', default: join(root, 'target/release/tenure') },
    keep: { type: 'boolean' },
  },
});
const tenure = resolve(options.binary);

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** @type {(folder: string, label: string, command: string[], rounds?: number) => void} */
function measure(folder, label, command, rounds = Number(options.rounds)) {
  const usage = join(folder, '.git/usage');
  const runs = Array.from({ length: rounds }, () => {
    const start = performance.now();
    const { status, stderr } = spawnSync('/usr/bin/time', ['-q', '-o', usage, '-f', '%U %S %M', ...command], {
      cwd: folder,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const wall = (performance.now() - start) / 1000;
    if (status === null || status > 1 || stderr.length) throw new Error(`${label}: ${stderr}`);
    const [user, system, kilobytes] = readFileSync(usage, 'utf8').split(' ').map(Number);
    return [wall, user + system, kilobytes / 1024];
  });
  const [wall, cpu, megabytes] = [0, 1, 2].map((column) => median(runs.map((run) => run[column])));
  console.log(`  ${label.padEnd(42)} ${wall.toFixed(3).padStart(8)} s  ${cpu.toFixed(2).padStart(7)} s CPU  ${megabytes.toFixed(0).padStart(5)} MB`);
}

/** @param {string} folder Both linters get the plugin's recommended rules and no others. */
function configureLinters(folder) {
  const { rules } = playwright.configs['flat/recommended'];
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
  writeFileSync(join(folder, '.gitignore'), 'node_modules\n');
  const oxlint = { plugins: [], categories: { correctness: 'off' }, jsPlugins: ['eslint-plugin-playwright'], rules };
  writeFileSync(join(folder, '.oxlintrc.json'), JSON.stringify(oxlint));
  writeFileSync(
    join(folder, 'eslint.config.mjs'),
    `import playwright from 'eslint-plugin-playwright';
import typescript from 'typescript-eslint';
export default [typescript.configs.base, { ...playwright.configs['flat/recommended'], files: ['**/*.ts'] }];\n`,
  );
}

/** @param {string} folder */
function measureCommits(folder) {
  /** @param {string[]} values */
  const git = (...values) => execFileSync('git', values, { cwd: folder });
  git('add', '-A');
  git('-c', 'user.name=Benchmark', '-c', 'user.email=benchmark@example.com', '-c', 'gc.auto=0', 'commit', '-qm', 'Start');
  /** @param {string} label */
  const staged = (label) => {
    git('add', '-A');
    measure(folder, `tenure check --staged, ${label}`, [tenure, 'check', '--staged'], 3 * Number(options.rounds));
  };
  for (const file of ['flow0.spec.ts', 'flow1.spec.ts', 'area0.page.ts']) appendFileSync(join(folder, 'e2e/area0', file), '// Edited\n');
  staged('3 test files');
  const view = join(folder, 'src/area0.tsx');
  writeFileSync(view, readFileSync(view, 'utf8').replace(/>Save /, '>Keep '));
  staged('and an app file');
}

for (const scale of [1, 10]) {
  const folder = mkdtempSync(join(tmpdir(), 'tenure-check-'));
  try {
    writeSuite(folder, AREAS * scale);
    execFileSync('git', ['init', '-q'], { cwd: folder });
    const tests = join(folder, 'e2e');
    const files = scriptsIn(tests);
    const lines = files.reduce((sum, file) => sum + readFileSync(join(tests, file), 'utf8').split('\n').length - 1, 0);
    const { calls, missed } = recall(tests, tenure);
    console.log(`${files.length} files, ${lines} lines, ${calls - missed.length} of ${calls} locator calls listed`);

    configureLinters(folder);
    measure(folder, 'tenure check', [tenure, 'check', 'e2e']);
    measure(folder, 'oxlint', ['node_modules/.bin/oxlint', 'e2e'], scale === 1 ? undefined : 1);
    if (scale === 1) measure(folder, 'ESLint', ['node_modules/.bin/eslint', 'e2e'], 1);
    measureCommits(folder);
  } finally {
    if (options.keep) console.log(`  kept in ${folder}`);
    else rmSync(folder, { recursive: true });
  }
}
