// What a file in `apps/` describes, and what several of them share.

/** @import { Page } from '@playwright/test' */
/** @import { Site } from './site.mjs' */

/**
 * @typedef {object} Release
 * @property {string} version
 * @property {string} [asOf] Dependencies are resolved as they were on this day.
 * @property {Record<string, string>} [later] Another day for each package from PyPI that no longer builds.
 * @property {string} [python] The interpreter's version, for packages from PyPI.
 * @property {string[]} [pypi]
 * @property {string[]} [npm]
 */

/** @typedef {(page: Page, site: Site) => Promise<unknown>} Steps */

/**
 * @typedef {object} App
 * @property {'server-rendered' | 'react' | 'vue' | 'angular'} kind
 * @property {string} language
 * @property {boolean} heldOut Nothing may be tuned on its pages. It is true for the name with the smallest SHA-256
 *   in each group (server-rendered; React; Vue and Angular), leaving out Django admin and Swagger UI.
 * @property {number} port
 * @property {Release} old
 * @property {Release} new
 * @property {(site: Site) => Promise<unknown>} start Seeds the data and starts the server.
 * @property {Steps} [prepare] Runs once before the pages, to sign in for example.
 * @property {Record<string, string | Steps>} pages Each is a path, or steps. They run in order.
 */

export const USER = { name: 'admin', email: 'admin@example.com', password: 'corpus-Passw0rd' };

/** @type {[title: string, author: string, year: number][]} */
export const BOOKS = [
  ['Persuasion', 'Jane Austen', 1817],
  ['Emma', 'Jane Austen', 1815],
  ['Kokoro', 'Natsume Soseki', 1914],
  ['Germinal', 'Emile Zola', 1885],
  ['Effi Briest', 'Theodor Fontane', 1895],
];

/**
 * Fills in and submits the usual sign-in form.
 * @param {Page} page
 * @param {string} path
 * @param {string} [name]
 */
export async function signIn(page, path, name = USER.name) {
  await page.goto(path);
  const password = page.locator('input[type=password]').first();
  const form = page.locator('form', { has: password }).first();
  await form.locator('input:visible').first().fill(name);
  await password.fill(USER.password);
  await password.press('Enter');
  await password.waitFor({ state: 'hidden' });
}

/**
 * Steps that open a path and then click the first visible match of each selector.
 * @param {string} path
 * @param {string[]} selectors
 * @returns {Steps}
 */
export function clicking(path, ...selectors) {
  return async (page) => {
    await open(page, path);
    for (const selector of selectors) await page.locator(selector).filter({ visible: true }).first().click();
  };
}

/**
 * Loads a path afresh, even if only its fragment differs from the current one.
 * @param {Page} page
 * @param {string} path
 */
export async function open(page, path) {
  await page.goto('about:blank');
  const response = await page.goto(path);
  if (response && !response.ok()) throw new Error(`${path} answered ${response.status()}`);
}
