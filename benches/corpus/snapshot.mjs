// Takes tenure's own snapshot of a Playwright page, with the probe that the binary embeds.

import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** @import { Page } from '@playwright/test' */

const QUIET_TIME = 700;
const MAX_ROUNDS = 12;

const repository = fileURLToPath(new URL('../..', import.meta.url));

/** @returns {string} The source of Playwright's selector engine. */
function engineSource() {
  const folder = mkdtempSync(join(tmpdir(), 'tenure-corpus-'));
  try {
    copyFileSync(join(repository, 'js/playwright/locate.cjs'), join(folder, 'locate.cjs'));
    execFileSync(process.execPath, [join(folder, 'locate.cjs')], { cwd: repository });
    return JSON.parse(readFileSync(join(folder, 'installation.json'), 'utf8')).engine;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

// The counterpart of `probe_loader` in src/runtime/cdp/probe.rs.
const SCRIPT = `(() => {
  const [InjectedScript, caches] = (() => {
    const module = {};
    ${engineSource()}
    ;const hasCaches = typeof beginAriaCaches === 'function';
    return [module.exports.InjectedScript(), hasCaches ? { begin: beginAriaCaches, end: endAriaCaches } : {}];
  })();
  ${readFileSync(join(repository, 'js/page/engine.js'), 'utf8')}
  ${readFileSync(join(repository, 'js/page/probe.js'), 'utf8')}
  const options = { context: 0, testIdAttribute: 'data-testid' };
  const engine = createEngine(InjectedScript, caches, options.testIdAttribute);
  return createProbe(engine, options).callAsJson('snapshotWithMatches', [null]);
})()`;

/**
 * The page as JSON, once it has stopped changing. One that never does is taken as it is.
 * @param {Page} page
 */
export async function snapshot(page) {
  const session = await page.context().newCDPSession(page);
  const { frameTree } = await session.send('Page.getFrameTree');
  let json = '';
  for (let round = 0, previous; round < MAX_ROUNDS && json !== previous; round++) {
    await page.waitForTimeout(QUIET_TIME);
    await page.waitForLoadState();
    // An isolated world, because some apps replace built-ins that the engine relies on.
    const world = await session.send('Page.createIsolatedWorld', { frameId: frameTree.frame.id });
    const call = { expression: SCRIPT, contextId: world.executionContextId, awaitPromise: true };
    const { result, exceptionDetails } = await session.send('Runtime.evaluate', call);
    if (exceptionDetails) throw new Error(`the probe failed: ${result.description}`);
    [previous, json] = [json, result.value];
  }
  await session.detach();
  return json;
}

/** The browser that the project's tests use. */
export function browserPath() {
  return execFileSync(process.execPath, [join(repository, 'scripts/find-browser.mjs')], { encoding: 'utf8' }).trim();
}
