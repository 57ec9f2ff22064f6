// The application's pages, with a set of changes applied.

import { htmlPage } from '../html.mjs';
import { SECTIONS } from './form.mjs';

/** @typedef {import('./redesign.mjs').Change} Change */

/** @type {(name: string, value: string) => string} */
const attribute = (name, value) => (value ? `${name}="${value}"` : '');

/** @type {(field: import('./form.mjs').Field, change?: Change) => string} */
function row([name, originalLabel, answer], change = {}) {
  const {
    id = name,
    testId = `${name}-field`,
    label = originalLabel,
    placeholder = `Enter ${originalLabel.toLowerCase()}`,
    wrapper,
  } = change;
  const common = `name="${name}" ${attribute('id', id)} ${attribute('data-testid', testId)} data-on-path="${name}"`;
  const control = Array.isArray(answer)
    ? `<select ${common}>${answer.map((choice) => `<option>${choice}</option>`).join('')}</select>`
    : `<input ${common} ${answer === true ? 'type="checkbox"' : attribute('placeholder', placeholder)}>`;
  const wrapped = wrapper ? `<span class="${wrapper}">${control}</span>` : control;
  return `<div class="row ${name}"><label>${label} ${wrapped}</label></div>`;
}

/** @type {(section: import('./form.mjs').Section, changes: Record<string, Change>) => { body: string }} */
export function section({ slug, title, next, fields }, changes) {
  const steps = SECTIONS.map((step) => `<a href="/apply/${step.slug}">${step.title}</a>`);
  const body = `
    <header><input type="search" placeholder="Search the help pages"> <a href="#help">Contact support</a></header>
    <nav>${steps.join(' ')}</nav>
    <main><h1>${title}</h1>
      <form method="post">
        ${fields.map((field) => row(field, changes[field[0]])).join('\n')}
        <div class="actions">
          <button type="button">Back</button>
          <button type="button">Save and continue later</button>
          <button class="primary" data-on-path="next">${changes[`${slug}-next`]?.label ?? next}</button>
          <button type="button">Cancel application</button>
        </div>
      </form>
    </main>`;
  return htmlPage({ title, body });
}

export const done = () =>
  htmlPage({ title: 'Thank you', body: '<main><h1>We have received your application</h1></main>' });
