// A ten-page wizard, for a chain of 112 steps of which a redesign breaks 20.

import { ORIGINAL, serve } from '../server.mjs';
import { SECTIONS } from './form.mjs';
import * as pages from './pages.mjs';
import { REDESIGN } from './redesign.mjs';

const REDESIGNED = 'twenty-breaks';

/** @type {import('../server.mjs').App} */
function wizard({ method, path, variant, log }) {
  if (path === '/') return { to: `/apply/${SECTIONS[0].slug}` };
  if (path === '/apply/done') return pages.done();
  const index = SECTIONS.findIndex(({ slug }) => path === `/apply/${slug}`);
  if (index < 0) return undefined;
  if (method !== 'POST') return pages.section(SECTIONS[index], variant === REDESIGNED ? REDESIGN : {});
  log(SECTIONS[index].slug);
  return { to: `/apply/${SECTIONS[index + 1]?.slug ?? 'done'}` };
}

/** @param {import('./form.mjs').Field} field */
function posted([name, , answer]) {
  if (answer === true) return [name, 'on'];
  return [name, Array.isArray(answer) ? answer[1] : answer];
}

/** @type {import('../experiments.mjs').Case[]} */
export const cases = [
  {
    name: `long/${REDESIGNED}`,
    chain: new URL('apply-as-a-supplier.json', import.meta.url),
    variant: REDESIGNED,
    outcome: 'heal',
    expected: SECTIONS.map(({ slug, fields }) => ({ action: slug, values: Object.fromEntries(fields.map(posted)) })),
  },
];

/** @param {number} [port] */
export const start = (port) => serve(wizard, [ORIGINAL, REDESIGNED], port);
