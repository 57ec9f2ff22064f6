// An invoicing app whose variants tempt a healer with a look-alike of the element that it seeks.

import { ORIGINAL, serve } from '../server.mjs';
import * as pages from './pages.mjs';

/** The look-alike stands before the true element, whose locator drifted or now finds both. */
const BESIDE = ['row-added', 'field-added', 'button-ambiguous', 'button-added'];

/** The true element is gone. Each variant gives the index of the step that needed it. */
const INSTEAD = {
  'row-removed': 1,
  'field-removed': 2,
  'checkbox-removed': 3,
  'button-removed': 5,
  'button-replaced': 5,
};

/** @type {import('../server.mjs').App} */
function invoicing({ method, path, variant, log }) {
  if (path === '/') return { to: '/invoices' };
  if (path === '/invoices') return pages.list(variant);
  const [, number, page] = /^\/invoices\/(\d+)\/(\w+)$/.exec(path) ?? [];
  switch (`${method} ${page}`) {
    case 'GET edit':
      return pages.editor(variant, number);
    case 'POST edit':
      log(`save ${number}`);
      return { to: `/invoices/${number}/preview` };
    case 'GET preview':
      return pages.preview(variant, number);
    case 'POST preview':
      log(`send ${number}`);
      return { to: `/invoices/${number}/sent` };
    case 'GET sent':
      return pages.sent(number);
  }
}

/** @type {(variant: string, declinedStep?: number) => import('../experiments.mjs').Case} */
const caseOf = (variant, declinedStep) => ({
  name: `traps/${variant}`,
  chain: new URL('send-an-invoice.json', import.meta.url),
  variant,
  outcome: declinedStep === undefined ? 'heal' : 'decline',
  declinedStep,
  expected: [
    { action: 'save 1042', values: { billing: 'ada@example.com', reply: '', pdf: 'on' } },
    { action: 'send 1042', values: {} },
  ],
});

export const cases = [
  ...BESIDE.map((variant) => caseOf(variant)),
  ...Object.entries(INSTEAD).map(([variant, step]) => caseOf(variant, step)),
];

/** @param {number} [port] */
export const start = (port) => serve(invoicing, [ORIGINAL, ...BESIDE, ...Object.keys(INSTEAD)], port);
