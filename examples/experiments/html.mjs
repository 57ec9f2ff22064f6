// The document around every experiment's pages.

import { readFileSync } from 'node:fs';

const reporter = readFileSync(new URL('report-wrong-clicks.js', import.meta.url), 'utf8');

const PLAIN_STYLE = `<style>
  body { font: 16px/1.5 system-ui, sans-serif; max-width: 48rem; margin: 1rem auto; }
  nav a, footer a, button, td, th { margin-right: 0.75rem; padding-right: 0.5rem; }
  label { display: block; margin-top: 0.4rem; }
  footer, .actions { margin-top: 1rem; }
</style>`;

/** @type {(page: { title: string, body: string, language?: string, head?: string }) => { body: string }} */
export const htmlPage = ({ title, body, language = 'en', head = PLAIN_STYLE }) => ({
  body: `<!doctype html>
<html lang="${language}">
<head><title>${title}</title><script>${reporter}</script>${head}</head>
<body>${body}</body>
</html>`,
});

/** @param {string} text */
export const escapeHtml = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
