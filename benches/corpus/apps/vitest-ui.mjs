import { clicking } from '../app.mjs';

const HOME = '/__vitest__/';
const FILE = 'text=loans.test.js';
const OPEN_DETAILS = '[aria-label="loans.test.js"] [data-testid=btn-open-details]';

/** @type {(...selectors: string[]) => import('../app.mjs').Steps} */
const details = (...selectors) => (page, site) => clicking(HOME, FILE, site.isOld ? FILE : OPEN_DETAILS, ...selectors)(page, site);

/** @type {(subject: string, ...bodies: string[]) => string} */
const suite = (subject, ...bodies) => `import { describe, expect, it } from 'vitest';
describe('${subject}', () => {
${bodies.map((body, index) => `  it('follows rule ${index + 1} for ${subject}', () => { ${body}; });`).join('\n')}
});`;

/** @type {import('../app.mjs').App} */
export default {
  kind: 'vue',
  language: 'en',
  heldOut: false,
  port: 18410,
  old: { version: '0.25.8', asOf: '2022-12-20', npm: ['vitest@0.25.8', '@vitest/ui@0.25.8'] },
  new: { version: '3.2.4', asOf: '2025-06-20', npm: ['vitest@3.2.4', '@vitest/ui@3.2.4'] },
  start(site) {
    // By default the old release excludes every folder below `.cache`.
    const test = { open: false, exclude: [], api: { host: site.host, port: site.port } };
    site.write({
      'vitest.config.mjs': `export default ${JSON.stringify({ test })};`,
      'books.test.js': suite('books', 'expect(1).toBe(1)', 'expect(2).toBe(2)'),
      'authors.test.js': suite('authors', 'expect(1).toBe(1)'),
      'loans.test.js': suite('loans', 'console.log("lent")', 'expect(14).toBe(21)'),
    });
    return site.serve('vitest', '--ui', '--watch');
  },
  prepare: details('text=AssertionError'),
  pages: {
    dashboard: clicking(HOME, 'input[placeholder^=Search]'),
    report: details(),
    graph: details('button:has-text("Module Graph")'),
    code: details('button:has-text("Code")'),
    console: details('button:has-text("Console")'),
    search: (page) => page.locator('input[placeholder^=Search]').first().fill('books'),
  },
};
