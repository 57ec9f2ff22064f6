// Collects a corpus of real pages: the same states of each app in `apps/`, in two distant releases.
//
//   node benches/corpus/collect.mjs [APP...]
//
// It needs Chromium, npm, and uv with the Python versions that the apps name.
// It writes to tenure-bench/corpus in the user's cache, and skips releases that are saved already:
//
//   pages/APP/app.json
//   pages/APP/{old,new}/PAGE.json
//   installs/APP/{old,new}/         with the last run's log and screenshots in work/

import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { chromium } from '@playwright/test';
import { open } from './app.mjs';
import { install } from './install.mjs';
import { Site } from './site.mjs';
import { browserPath, snapshot } from './snapshot.mjs';

/** @import { App } from './app.mjs' */

const ROOT = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tenure-bench/corpus');
const VIEWPORT = { width: 1280, height: 720 };
const STEP_TIMEOUT = 20_000;

/**
 * @param {App} app
 * @param {Site} site
 * @returns {Promise<Map<string, string>>} The snapshot of each page.
 */
async function visit(app, site) {
  const browser = await chromium.launch({ executablePath: browserPath() });
  try {
    const page = await browser.newPage({ baseURL: site.url, viewport: VIEWPORT, locale: app.language, bypassCSP: true });
    page.setDefaultTimeout(STEP_TIMEOUT);
    await page.context().route(
      (url) => url.hostname !== site.host,
      (route) => route.abort(),
    );
    const snapshots = new Map();
    /** @type {(name: string) => Promise<unknown>} */
    const photograph = (name) => page.screenshot({ path: join(site.folder, `${name}.png`) });
    try {
      await app.prepare?.(page, site);
      for (const [name, steps] of Object.entries(app.pages)) {
        await (typeof steps === 'string' ? open(page, steps) : steps(page, site));
        snapshots.set(name, await snapshot(page));
        await photograph(name);
      }
    } catch (error) {
      await photograph('failure');
      throw error;
    }
    return snapshots;
  } finally {
    await browser.close();
  }
}

/**
 * Pages depend on the steps before them, so a release is saved whole or not at all.
 * @param {string} name
 * @param {App} app
 * @param {'old' | 'new'} age
 */
async function collectRelease(name, app, age) {
  const saved = join(ROOT, 'pages', name, age);
  if (Object.keys(app.pages).every((page) => existsSync(join(saved, `${page}.json`)))) return;
  const installed = join(ROOT, 'installs', name, age);
  install(app[age], installed);
  const site = new Site(installed, app.port, age === 'old');
  const kill = () => site.kill();
  process.on('exit', kill);
  try {
    await site.open();
    await app.start(site);
    const snapshots = await visit(app, site);
    rmSync(saved, { recursive: true, force: true });
    mkdirSync(saved, { recursive: true });
    for (const [page, json] of snapshots) writeFileSync(join(saved, `${page}.json`), json);
  } finally {
    await site.close();
    process.off('exit', kill);
  }
}

/** @param {string} name */
async function collect(name) {
  /** @type {App} */
  const app = (await import(`./apps/${name}.mjs`)).default;
  let isComplete = true;
  for (const age of /** @type {const} */ (['old', 'new'])) {
    await collectRelease(name, app, age).catch((error) => {
      console.error(`${name} ${app[age].version}: ${error.message}`);
      isComplete = false;
      process.exitCode = 1;
    });
  }
  if (!isComplete) return;
  const { kind, language, heldOut } = app;
  const summary = { name, kind, language, old: app.old.version, new: app.new.version, heldOut };
  writeFileSync(join(ROOT, 'pages', name, 'app.json'), `${JSON.stringify(summary, null, 2)}\n`);
  console.log(`${name}: ${Object.keys(app.pages).length} pages of ${summary.old} and ${summary.new}`);
}

const known = readdirSync(new URL('apps', import.meta.url)).map((file) => basename(file, '.mjs'));
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !known.includes(name));
if (unknown) {
  console.error(`there is no app "${unknown}" among ${known.join(', ')}`);
  process.exit(2);
}
// Only a regular exit runs the handlers that stop the servers.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));
for (const name of asked.length ? asked : known) await collect(name);
