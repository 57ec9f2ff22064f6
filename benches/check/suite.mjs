// Writes a suite in the proportions of public ones: about 18 locator calls and 170 lines a file,
// half of the locators CSS, and some of them in page objects or behind constants.

import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const NOUNS = 'order invoice customer report product coupon ticket project member label folder review'.split(' ');
const VERBS = 'Save Delete Create Export Archive Share Rename Approve'.split(' ');
const SPECS_PER_AREA = 12;

let state = 1;

/** @type {(limit: number) => number} */
function below(limit) {
  state = (state * 48271) % 2147483647;
  return state % limit;
}

/** @type {<T>(items: T[]) => T} */
const pick = (items) => items[below(items.length)];
const label = () => `${pick(VERBS)} ${pick(NOUNS)} ${below(400)}`;
const name = () => `${pick(NOUNS)}-${pick(NOUNS)}-${pick(VERBS).toLowerCase()}`;
/** @type {(count: number, make: (index: number) => string) => string} */
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('\n');

const locator = () =>
  pick([
    () => `getByRole('button', { name: '${label()}' })`,
    () => `getByRole('row', { name: record.title }).getByRole('link', { name: /${pick(VERBS)}/i })`,
    () => `getByLabel('${label()}')`,
    () => `getByText('${label()}', { exact: true })`,
    () => `getByTestId('${name()}')`,
    () => `locator('#${name()}')`,
    () => `locator('.${name()} .${pick(NOUNS)}')`,
    () => `locator('input[name="${name()}"]')`,
    () => `locator(SELECTORS.item${below(20)})`,
    () => `locator(\`[data-id="\${record.id}"] .${name()}\`)`,
    () => `locator('.${name()}').filter({ hasText: '${label()}' }).first()`,
    () => `locator('${pick([`//div[@id="${name()}"]/a`, `.${name()} > li:nth-child(2)`, `text=${label()}`])}')`,
  ])();

/** @type {(() => string)[]} */
const STATEMENTS = [
  () => `await page.${locator()}.click();`,
  () => `await expect(page.${locator()}).${pick(['toBeVisible()', 'toBeVisible()', 'toHaveText(record.title)', 'toBeEnabled()', 'toBeHidden()'])};`,
  () => `await screenObject.open${below(8)}(record);`,
  () => `await expect(screenObject.field${below(12)}).toContainText('${label()}');`,
  () => `// ${label()}, which the list must then show`,
  () => `await page.goto(\`/${pick(NOUNS)}/\${record.id}\`);`,
  () => `await api.update('/${pick(NOUNS)}', {\n      id: record.id,\n      title: '${label()}',\n      tags: ['${pick(NOUNS)}', '${pick(NOUNS)}'],\n    });`,
  () => `expect(await api.count('/${pick(NOUNS)}')).toBe(${below(9)});`,
  () => (below(12) ? `await page.keyboard.press('Enter');` : 'await page.waitForTimeout(500);'),
  () => (below(6) ? '' : `await page.fill('#${name()}', record.title);`),
];

/** @type {(area: string) => string} */
const spec = (area) => `import { expect, test } from '../fixtures';
import { Screen } from './${area}.page';
import { SELECTORS } from './selectors';

test.describe('${label()}', () => {
${times(5, () => `  test('${label()}', async ({ page, api }) => {
    const screenObject = new Screen(page);
    const record = await api.create('/${pick(NOUNS)}');
${times(22, () => `    ${pick(STATEMENTS)()}`)}
  });
`)}});
`;

const pageObject = () => `import { type Locator, type Page, expect } from '@playwright/test';
import { SELECTORS } from './selectors';

export class Screen {
${times(12, (index) => `  readonly field${index}: Locator;`)}

  constructor(readonly page: Page, record = { id: 1, title: 'First' }) {
${times(12, (index) => `    this.field${index} = page.${locator()};`)}
  }
${times(8, (index) => `
  async open${index}(record: { id: number; title: string }): Promise<void> {
    await this.page.${locator()}.click();
    await this.field${below(12)}.fill(record.title);
    await expect(this.field${below(12)}).toBeVisible();
  }`)}
}
`;

/**
 * Fourteen test files for each area, and one file of the app.
 * @param {string} root
 * @param {number} areas
 */
export function writeSuite(root, areas) {
  /** @type {(file: string, text: string) => void} */
  const write = (file, text) => {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  };
  state = 1;
  write('playwright.config.ts', "export default { testDir: 'e2e' };\n");
  write('e2e/fixtures.ts', "export { expect, test } from '@playwright/test';\n");
  for (let index = 0; index < areas; index++) {
    const area = `area${index}`;
    const constants = times(20, (key) => `  item${key}: '.${name()} .${name()}',`);
    write(`e2e/${area}/selectors.ts`, `export const SELECTORS = {\n${constants}\n} as const;\n`);
    write(`e2e/${area}/${area}.page.ts`, pageObject());
    for (let file = 0; file < SPECS_PER_AREA; file++) write(`e2e/${area}/flow${file}.spec.ts`, spec(area));
    const markup = times(150, () => `    <button id="${name()}" onClick={act}>${label()}</button>`);
    write(`src/${area}.tsx`, `export const View = ({ act }) => (\n  <main>\n${markup}\n  </main>\n);\n`);
  }
}
