// Runs a chain in plain Playwright, as a runner that knows nothing of tenure would.

import { readFileSync } from 'node:fs';

/** @typedef {import('@playwright/test').Page} Page */
/** @typedef {{ tool: string, arguments: Record<string, any> }} Step */

// What Playwright MCP gives an action.
const ACTION_TIMEOUT_MS = 5000;

/** @type {(page: Page, target: string) => import('@playwright/test').Locator} */
const locate = (page, target) =>
  /^(getBy\w+|locator)\(/.test(target)
    ? new Function('page', `return page.${target}`)(page)
    : page.locator(target);

/** @type {(page: Page, text: string) => import('@playwright/test').Locator} */
const visibleText = (page, text) => page.getByText(text).filter({ visible: true }).first();

/** @type {Record<string, (page: Page, values: Step['arguments']) => Promise<unknown>>} */
const TOOLS = {
  browser_navigate: (page, { url }) => page.goto(url),
  browser_click: (page, { target }) => locate(page, target).click(),
  browser_check: (page, { target }) => locate(page, target).check(),
  browser_select_option: (page, { target, values }) => locate(page, target).selectOption(values),
  browser_press_key: (page, { key }) => page.keyboard.press(key),
  browser_run_code: (page, { code }) => new Function(`return (${code})`)()(page),
  browser_verify_text_visible: (page, { text }) => visibleText(page, text).waitFor(),
  async browser_type(page, { target, text, submit }) {
    await locate(page, target).fill(text);
    if (submit) await locate(page, target).press('Enter');
  },
  async browser_wait_for(page, { time, text, textGone }) {
    if (time) await page.waitForTimeout(time * 1000);
    if (textGone) await visibleText(page, textGone).waitFor({ state: 'hidden' });
    if (text) await visibleText(page, text).waitFor();
  },
};

/** @type {(chain: string | URL) => Step[]} */
export const readSteps = (chain) => JSON.parse(readFileSync(chain, 'utf8')).steps;

/**
 * Resolves to why the chain failed, or to nothing if it passed.
 * @type {(browser: import('@playwright/test').Browser, steps: Step[], origin: string) => Promise<string | undefined>}
 */
export async function replayPlainly(browser, steps, origin) {
  const page = await browser.newPage({ baseURL: origin });
  page.setDefaultTimeout(ACTION_TIMEOUT_MS);
  try {
    for (const [index, step] of steps.entries()) {
      try {
        if (!Object.hasOwn(TOOLS, step.tool)) throw new Error('this runner has no such tool');
        await TOOLS[step.tool](page, step.arguments);
      } catch (error) {
        return `step ${index + 1} (${step.tool}): ${String(error).split('\n')[0]}`;
      }
    }
  } finally {
    await page.close();
  }
}
