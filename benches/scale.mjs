// Heals a generated suite of 500 tests with 50 broken locators, and matches on a page of 20,000
// elements. Usage: node benches/scale.mjs [--tests 500] [--only suite|page]

import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const repository = fileURLToPath(new URL('..', import.meta.url));
const tenure = process.env.TENURE ?? join(repository, 'target/release/tenure');
const { values } = parseArgs({ options: { tests: { type: 'string', default: '500' }, only: { type: 'string' } } });
const [TESTS, PER_FILE, EVERY] = [Number(values.tests), 10, 10];
const THINGS = ['invoice', 'contact', 'project', 'ticket', 'report', 'device', 'policy', 'vendor'];

let isRedesigned = false;

/** @type {(number: number) => string} A path with digits would read as one page with an id. */
const slug = (number) => [...String(number)].map((digit) => 'abcdefghij'[Number(digit)]).join('');

/** @type {(number: number) => string} Every tenth page changes, in one of three ways. */
function form(number) {
  const [thing, change] = [THINGS[number % THINGS.length], isRedesigned && number % EVERY === 0 ? (number / EVERY) % 3 : -1];
  const save = `onclick="out.textContent = 'Saved ' + document.querySelector('input').value"`;
  return `<nav>${THINGS.map((each) => `<a href="/">${each}s</a>`).join(' ')}</nav><main><h1>New ${thing}</h1>
    <label>Title <input id="${change === 0 ? 'field' : `title-${slug(number)}`}"></label>
    ${change === 1 ? `<a href="#" ${save}>Save ${thing}</a>` : `<button ${save}>Save ${thing}</button>`}
    <button>Cancel</button><p id="out" role="status" class="${change === 2 ? 'saveResult' : 'save-result'}"></p></main>`;
}

/** 4,000 rows of five elements each. */
function large() {
  const row = (/** @type {unknown} */ _, /** @type {number} */ index) =>
    `<tr><td>${THINGS[index % THINGS.length]} ${slug(index)}</td><td><a href="/${index}">Open</a></td><td>${index}</td></tr>`;
  const button = `<button ${isRedesigned ? '' : 'id="export-all"'} >Export all</button>`;
  return `<main><table>${Array.from({ length: 4000 }, row).join('')}</table>${button}</main>`;
}

const server = createServer(({ url = '' }, reply) => {
  const number = Number([...url.slice(1)].map((letter) => 'abcdefghij'.indexOf(letter)).join(''));
  reply.setHeader('Content-Type', 'text/html');
  reply.end(`<!doctype html><link rel="icon" href="data:,">${url === '/large' ? large() : form(number || 0)}`);
});
await new Promise((listening) => server.listen(0, '127.0.0.1', () => listening(undefined)));
const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());

/** @type {(files: Record<string, string>) => string} */
function project(files) {
  const folder = mkdtempSync(join(tmpdir(), 'tenure-scale-'));
  mkdirSync(join(folder, 'tests'));
  symlinkSync(join(repository, 'node_modules'), join(folder, 'node_modules'), 'junction');
  const use = `{ baseURL: 'http://127.0.0.1:${port}', launchOptions: { executablePath: process.env.CHROME_PATH } }`;
  const all = { 'package.json': '{}', 'playwright.config.ts': `export default { workers: 2, use: ${use} };`, ...files };
  for (const [name, text] of Object.entries(all)) writeFileSync(join(folder, name), text);
  return folder;
}

/** @type {(folder: string, program: string, ...words: string[]) => Promise<{ seconds: number, output: string }>} */
function timed(folder, program, ...words) {
  const [started, child] = [performance.now(), spawn(program, words, { cwd: folder, stdio: ['ignore', 'pipe', 'ignore'] })];
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  return new Promise((done) => child.on('close', () => done({ seconds: (performance.now() - started) / 1000, output })));
}

const IMPORT = "import { expect, test } from '@playwright/test';\n";

async function suite() {
  /** @type {Record<string, string>} */
  const files = {};
  for (let number = 0; number < TESTS; number += 1) {
    const file = `tests/${slug(Math.floor(number / PER_FILE))}.spec.ts`;
    files[file] = `${files[file] ?? IMPORT}test('form ${slug(number)}', async ({ page }) => {
  await page.goto('/${slug(number)}');
  await page.locator('#title-${slug(number)}').fill('Quarterly');
  await page.getByRole('button', { name: 'Save ${THINGS[number % THINGS.length]}' }).click();
  await expect(page.locator('.save-result')).toHaveText('Saved Quarterly');
});\n`;
  }
  const folder = project(files);
  const plain = await timed(folder, 'node', 'node_modules/@playwright/test/cli.js', 'test', '--reporter=dot');
  console.log(`Plain green run: ${plain.seconds.toFixed(0)} s (${/\d+ passed/.exec(plain.output)})`);
  /** @type {(run: { seconds: number }) => string} */
  const cost = ({ seconds }) => `${seconds.toFixed(0)} s, ${(seconds / plain.seconds).toFixed(1)} times that`;
  for (const hasBaseline of [false, true]) {
    isRedesigned = false;
    if (hasBaseline) console.log(`record: ${cost(await timed(folder, tenure, 'record'))}`);
    isRedesigned = true;
    // Repairs that are written would leave nothing for the second round.
    const healed = await timed(folder, tenure, 'heal', '--format', 'json', ...(hasBaseline ? ['--write'] : []));
    const { repairs, tests } = JSON.parse(healed.output);
    console.log(`heal, baseline ${hasBaseline}: ${cost(healed)}; ${repairs.length} repairs, ${tests.passed} tests pass`);
  }
  rmSync(folder, { recursive: true });
}

async function page() {
  const test = "test('large', async ({ page }) => { await page.goto('/large'); await page.locator('#export-all').click(); });";
  const folder = project({ 'tests/large.spec.ts': IMPORT + test });
  for (const hasBaseline of [false, true]) {
    isRedesigned = false;
    if (hasBaseline) await timed(folder, tenure, 'record');
    isRedesigned = true;
    const { repairs, seconds } = JSON.parse((await timed(folder, tenure, 'heal', '--format', 'json')).output);
    const times = `read in ${seconds.reading_pages} s, matched in ${seconds.matching} s`;
    console.log(`20,000 elements, baseline ${hasBaseline}: ${times}, as ${repairs[0].new}`);
  }
  rmSync(folder, { recursive: true });
}

if (values.only !== 'page') await suite();
if (values.only !== 'suite') await page();
server.close();
