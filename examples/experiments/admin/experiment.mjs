// A React admin for data pipelines, on MUI's Autocomplete and React Flow.

import { setTimeout as sleep } from 'node:timers/promises';
import { htmlPage } from '../html.mjs';
import { json, ORIGINAL, serve } from '../server.mjs';
import { bundle } from './bundle.mjs';

/**
 * @typedef {object} Design
 * @property {boolean} [noPlaceholders]
 * @property {boolean} [reworded]
 * @property {boolean} [thirdCombobox]
 * @property {number} [optionsDelayMs]
 */

/** @type {Record<string, Design>} */
const VARIANTS = {
  original: {},
  'placeholders-removed': { noPlaceholders: true },
  'label-reworded': { reworded: true },
  'third-combobox': { noPlaceholders: true, reworded: true, thirdCombobox: true },
  'slow-options': { optionsDelayMs: 3000 },
};

const CONNECTIONS = [
  ...['Customers database', 'Orders archive', 'Orders database'],
  ...['Analytics warehouse', 'Finance warehouse', 'Reporting bucket'],
];

/** @type {(built: import('./bundle.mjs').Bundle) => import('../server.mjs').App} */
const admin =
  ({ script, style }) =>
  async ({ method, path, variant, log }) => {
    const design = VARIANTS[variant];
    switch (`${method} ${path}`) {
      case 'GET /':
        return htmlPage({
          title: 'Pipelines',
          head: `<link rel="stylesheet" href="/admin.css"><script>window.design = ${JSON.stringify(design)}</script>`,
          body: '<div id="root"></div><script src="/admin.js"></script>',
        });
      case 'GET /admin.js':
        return { body: script, type: 'text/javascript' };
      case 'GET /admin.css':
        return { body: style, type: 'text/css' };
      case 'GET /api/connections':
        await sleep(design.optionsDelayMs ?? 0);
        return json(CONNECTIONS);
      case 'POST /api/pipelines':
        log('save pipeline');
        return json('saved');
    }
  };

const PIPELINE = {
  name: 'Paid orders to finance',
  description: 'Copies paid orders every night',
  source: 'Orders database',
  destination: 'Finance warehouse',
  fallback: '',
  condition: 'status = paid',
  edges: 'extract>filter filter>load',
  notify: 'true',
};

/** @type {import('../experiments.mjs').Case[]} */
export const cases = Object.keys(VARIANTS)
  .filter((variant) => variant !== ORIGINAL)
  .map((variant) => ({
    name: `admin/${variant}`,
    chain: new URL('build-a-pipeline.json', import.meta.url),
    variant,
    outcome: 'heal',
    expected: [{ action: 'save pipeline', values: PIPELINE }],
  }));

/** @param {number} [port] */
export const start = async (port) => serve(admin(await bundle()), Object.keys(VARIANTS), port);
