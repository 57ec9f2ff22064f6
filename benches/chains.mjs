// Heals the chains of examples/experiments after each change to their apps, and judges every
// run by what the app's server received.
//
//   cargo build --release && node benches/chains.mjs [--runs N] [--jobs N] [--binary PATH]
//                              [--only SUBSTRING] [--mode baseline|cold] [--keep]
//
// Exits with 1 if a run was not right. A time over its target is only marked.

import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { chromium } from '@playwright/test';
import { experiments } from '../examples/experiments/experiments.mjs';
import { readSteps, replayPlainly } from '../examples/experiments/plain-replay.mjs';
import { endsWithFlow, strays, WRONG_CLICK } from '../examples/experiments/received.mjs';

/** @typedef {import('../examples/experiments/experiments.mjs').Experiment} Experiment */
/** @typedef {import('../examples/experiments/experiments.mjs').Case & Pick<Experiment, 'start'>} Case */
/** @typedef {import('../examples/experiments/server.mjs').Server} Server */
/** @typedef {{ exit: number | string, stdout: string, stderr: string, seconds: number }} Finished */
/** @typedef {{ repairs: { outcome: string, reason: string }[], leftovers: { cause: string, detail: string }[], confirming_seconds: number }} Report */

/**
 * @typedef {object} Run
 * @property {string[]} faults Why the run was not right; none if it was.
 * @property {boolean} declined
 * @property {number} reviews
 * @property {number} wrongClicks
 * @property {number} seconds
 * @property {Report} [report]
 * @property {string} project
 */

const MODES = ['baseline', 'cold'];
const CHAIN = 'chain.json';
const GREEN_REPLAYS = 3;
const MAX_REVIEWS = 25;
const TARGET_RATIO = 4;
const TARGET_CONFIRMING_SECONDS = 5;
const HUNG_AFTER_MS = 600_000;

const root = fileURLToPath(new URL('..', import.meta.url));
const options = readOptions();
const browserPath = String(execFileSync(process.execPath, [join(root, 'scripts/find-browser.mjs')])).trim();
const workspace = mkdtempSync(join(tmpdir(), 'tenure-chains-'));

/** @type {(message: string) => never} */
function refuse(message) {
  console.error(message);
  process.exit(2);
}

function readOptions() {
  const { values } = parseArgs({
    options: {
      runs: { type: 'string', default: '20' },
      jobs: { type: 'string', default: '1' },
      binary: { type: 'string', default: join(root, 'target/release/tenure') },
      only: { type: 'string', default: '' },
      mode: { type: 'string' },
      keep: { type: 'boolean', default: false },
    },
  });
  const [runs, jobs] = [Number(values.runs), Number(values.jobs)];
  const modes = MODES.filter((mode) => mode === (values.mode ?? mode));
  const binary = resolve(values.binary);
  const cases = Object.values(experiments)
    .flatMap(({ cases, start }) => cases.map((subject) => ({ ...subject, start })))
    .filter(({ name }) => name.includes(values.only));
  if (![runs, jobs].every((count) => Number.isInteger(count) && count > 0)) {
    refuse('--runs and --jobs take a whole number above 0.');
  }
  if (!modes.length) refuse(`--mode is ${MODES.join(' or ')}.`);
  if (!cases.length) refuse(`No case has "${values.only}" in its name.`);
  if (!existsSync(binary)) refuse(`There is no ${binary}. Run cargo build --release, or pass --binary.`);
  return { runs, jobs, modes, binary, cases, keep: values.keep };
}

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;

/**
 * Runs a task `count` times, `--jobs` at once.
 * @template T
 * @param {number} count
 * @param {(index: number) => Promise<T>} task
 */
async function repeat(count, task) {
  /** @type {T[]} */
  const results = [];
  let next = 0;
  const job = async () => {
    for (let index = next++; index < count; index = next++) results[index] = await task(index);
  };
  await Promise.all(Array.from({ length: options.jobs }, job));
  return results;
}

/**
 * Gives a task a server and a project of its own.
 * @template T
 * @param {Case} subject
 * @param {string} purpose
 * @param {(project: string, server: Server) => Promise<T>} task
 */
async function inProject(subject, purpose, task) {
  const project = mkdtempSync(join(workspace, `${subject.name.replace('/', '-')}-${purpose}-`));
  symlinkSync(join(root, 'node_modules'), join(project, 'node_modules'), 'junction');
  cpSync(subject.chain, join(project, CHAIN));
  const server = await subject.start();
  try {
    return await task(project, server);
  } finally {
    server.close();
  }
}

/**
 * Never synchronous: the app that tenure visits is served by this process.
 * @type {(project: string, server: Server, command: string, ...flags: string[]) => Promise<Finished>}
 */
function tenure(project, server, command, ...flags) {
  const values = [command, CHAIN, '--base-url', server.origin, ...flags];
  const env = { ...process.env, CHROME_PATH: browserPath };
  const start = performance.now();
  return new Promise((done) => {
    execFile(options.binary, values, { cwd: project, env, timeout: HUNG_AFTER_MS }, (error, stdout, stderr) => {
      const exit = error ? (error.signal ?? error.code ?? error.message) : 0;
      done({ exit, stdout, stderr, seconds: (performance.now() - start) / 1000 });
    });
  });
}

/**
 * Runs a command on the original app, where it has to pass for any figure to mean something.
 * @type {(subject: Case, command: string) => Promise<{ project: string, seconds: number }>}
 */
const runGreen = (subject, command) =>
  inProject(subject, command, async (project, server) => {
    const { exit, stdout, stderr, seconds } = await tenure(project, server, command);
    const received = server.received();
    if (exit !== 0 || strays(received, subject.expected).length || !endsWithFlow(received, subject.expected)) {
      const what = `tenure ${command} failed on the original app of ${subject.name} (exit ${exit})`;
      throw new Error(`${what}\n${stdout}${stderr}The server received ${JSON.stringify(received)}`);
    }
    return { project, seconds };
  });

/** @param {Case} subject */
async function prepareChain(subject) {
  const recorded = options.modes.includes('baseline') ? await runGreen(subject, 'record') : undefined;
  // As many at once as the heals, so that both sides of the ratio share the machine alike.
  const replays = await repeat(Math.max(GREEN_REPLAYS, options.jobs), () => runGreen(subject, 'replay'));
  return {
    baseline: recorded && join(recorded.project, '.tenure'),
    greenSeconds: median(replays.map(({ seconds }) => seconds)),
  };
}

/** @type {(stdout: string) => Report | undefined} */
function readReport(stdout) {
  try {
    const report = JSON.parse(stdout);
    return Array.isArray(report.repairs) && Array.isArray(report.leftovers) ? report : undefined;
  } catch {
    return undefined;
  }
}

/** @param {Finished} finished */
const hasSuggestion = ({ stdout }) => readReport(stdout)?.repairs.some(({ outcome }) => outcome === 'suggested');

/** @type {(subject: Case, healed: boolean, chain: string, server: Server) => string[]} */
function outcomeFaults(subject, healed, chain, server) {
  const [before, after] = [readSteps(subject.chain), readSteps(chain)];
  if (subject.outcome === 'decline') {
    const step = subject.declinedStep ?? 0;
    if (healed) return ['healed what it should decline'];
    return isDeepStrictEqual(before[step], after[step]) ? [] : [`rewrote step ${step + 1}`];
  }
  if (!healed) return ['declined'];
  if (isDeepStrictEqual(before, after)) return ['exited with 0 and left the chain as it was'];
  return endsWithFlow(server.received(), subject.expected) ? [] : ['the last pass did not send the whole flow'];
}

/**
 * Whatever ran the chain before the heal has to run it afterwards.
 * @type {(subject: Case, chain: string, server: Server) => Promise<string[]>}
 */
async function plainPlaywrightFaults(subject, chain, server) {
  server.reset();
  const browser = await chromium.launch({ executablePath: browserPath });
  const failure = await replayPlainly(browser, readSteps(chain), server.origin).finally(() => browser.close());
  if (failure) return [`plain Playwright fails at ${failure}`];
  const received = server.received();
  return isDeepStrictEqual(received, subject.expected) ? [] : [`plain Playwright sent ${JSON.stringify(received)}`];
}

/** @type {(subject: Case, mode: string, baseline: string | undefined, isFirst: boolean) => Promise<Run>} */
const healOnce = (subject, mode, baseline, isFirst) =>
  inProject(subject, mode, async (project, server) => {
    if (baseline) cpSync(baseline, join(project, '.tenure'), { recursive: true });
    server.switchTo(subject.variant);
    const heal = () => tenure(project, server, 'heal', '--write', '--format', 'json');
    let finished = await heal();
    let reviews = 0;
    // Without a baseline a rewording is only suggested, and is right if the first suggestion is.
    while (mode === 'cold' && subject.outcome === 'heal' && hasSuggestion(finished) && reviews++ < MAX_REVIEWS) {
      execFileSync(options.binary, ['review', '--accept-all'], { cwd: project, stdio: 'ignore' });
      finished = await heal();
    }
    const { exit, stdout, stderr, seconds } = finished;

    const chain = join(project, CHAIN);
    const report = readReport(stdout);
    const ran = report !== undefined && (exit === 0 || exit === 1);
    const wrong = strays(server.received(), subject.expected);
    const faults = [
      ...wrong.map(({ action, values }) => `the server received: ${action} ${JSON.stringify(values)}`),
      ...(ran
        ? outcomeFaults(subject, exit === 0, chain, server)
        : [`could not run (exit ${exit}): ${(stdout + stderr).trim().slice(-500)}`]),
    ];
    if (isFirst && exit === 0 && !faults.length) {
      faults.push(...(await plainPlaywrightFaults(subject, chain, server)));
    }
    const wrongClicks = wrong.filter(({ action }) => action === WRONG_CLICK).length;
    return { faults, declined: ran && exit === 1, reviews, wrongClicks, seconds, report, project };
  });

/** @typedef {ReturnType<typeof summarise>} Row */

/**
 * @param {Case} subject
 * @param {string} mode
 * @param {Run[]} runs
 * @param {number} greenSeconds
 */
function summarise(subject, mode, runs, greenSeconds) {
  const reports = runs.flatMap(({ report, seconds }) => (report ? [{ ...report, seconds }] : []));
  /** @param {(report: Report & { seconds: number }) => number} figure */
  const typical = (figure) => median(reports.map(figure));
  return {
    case: subject.name,
    mode,
    outcome: subject.outcome,
    runs: runs.length,
    right: runs.filter(({ faults }) => !faults.length).length,
    declined: runs.filter(({ declined }) => declined).length,
    reviews: median(runs.map(({ reviews }) => reviews)),
    wrong_clicks: runs.reduce((sum, { wrongClicks }) => sum + wrongClicks, 0),
    heal_seconds: typical(({ seconds }) => seconds),
    green_seconds: greenSeconds,
    repairs: typical(({ repairs }) => repairs.length),
    ratio: typical((report) => (report.seconds - report.confirming_seconds) / greenSeconds),
    confirming_seconds_a_break: typical(
      (report) => report.confirming_seconds / Math.max(1, report.repairs.length + report.leftovers.length),
    ),
  };
}

/** @type {(value: number, target?: number) => string} */
const figure = (value, target = Infinity) =>
  Number.isNaN(value) ? '-' : `${value > target ? '! ' : ''}${value.toFixed(2)}`;

/** @type {Record<string, (row: Row) => string | number>} */
const COLUMNS = {
  right: (row) => `${row.right}/${row.runs}`,
  declined: (row) => row.declined,
  reviews: (row) => row.reviews,
  'wrong clicks': (row) => row.wrong_clicks,
  'heal s': (row) => figure(row.heal_seconds),
  'green s': (row) => figure(row.green_seconds),
  repairs: (row) => (Number.isNaN(row.repairs) ? '-' : row.repairs),
  ratio: (row) => figure(row.ratio, TARGET_RATIO),
  'confirming s/break': (row) => figure(row.confirming_seconds_a_break, TARGET_CONFIRMING_SECONDS),
};

/** @type {(name: string, mode: string, cells: (string | number)[]) => void} */
function printLine(name, mode, cells) {
  const nameWidth = Math.max(...options.cases.map((subject) => subject.name.length));
  const padded = Object.keys(COLUMNS).map((title, index) => String(cells[index]).padStart(Math.max(title.length, 7)));
  console.log([name.padEnd(nameWidth), mode.padEnd(8), ...padded].join('  '));
}

/**
 * Runs that failed in the same way are told once.
 * @type {(row: Row, runs: Run[]) => string[]}
 */
function describeFailures(row, runs) {
  /** @type {Map<string, Run[]>} */
  const alike = new Map();
  for (const run of runs.filter(({ faults }) => faults.length)) {
    const leftovers = run.report?.leftovers.map(({ cause, detail }) => `left over, ${cause}: ${detail}`) ?? [];
    const suggested = run.report?.repairs.filter(({ outcome }) => outcome === 'suggested') ?? [];
    const text = [...new Set(run.faults), ...leftovers, ...suggested.map(({ reason }) => `suggested: ${reason}`)].map((line) => `  ${line}`).join('\n');
    alike.set(text, [...(alike.get(text) ?? []), run]);
  }
  return [...alike].map(([text, failed]) => {
    const where = options.keep ? `, as in ${failed[0].project}` : '';
    return `\n${row.case}, ${row.mode}: ${failed.length} of ${row.runs} runs${where}\n${text}`;
  });
}

async function measure() {
  /** @type {Map<string, Awaited<ReturnType<typeof prepareChain>>>} */
  const chains = new Map();
  const rows = [];
  const failures = [];
  printLine('case', 'mode', Object.keys(COLUMNS));
  for (const subject of options.cases) {
    const prepared = chains.get(subject.chain.href) ?? (await prepareChain(subject));
    chains.set(subject.chain.href, prepared);
    for (const mode of options.modes) {
      const baseline = mode === 'baseline' ? prepared.baseline : undefined;
      const runs = await repeat(options.runs, (index) => healOnce(subject, mode, baseline, index === 0));
      const row = summarise(subject, mode, runs, prepared.greenSeconds);
      printLine(row.case, mode, Object.values(COLUMNS).map((cell) => cell(row)));
      rows.push(row);
      failures.push(...describeFailures(row, runs));
    }
  }
  console.log(
    `\nMedians. ratio = (heal - confirming) / green replay. ` +
      `! is over the target: a ratio of ${TARGET_RATIO}, or ${TARGET_CONFIRMING_SECONDS} s a break.`,
  );
  for (const failure of failures) console.log(failure);
  console.log(JSON.stringify({ runs: options.runs, jobs: options.jobs, rows }));
  return failures.length ? 1 : 0;
}

try {
  process.exitCode = await measure();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
} finally {
  if (options.keep) console.error(`The projects are in ${workspace}`);
  else rmSync(workspace, { recursive: true, force: true });
}
