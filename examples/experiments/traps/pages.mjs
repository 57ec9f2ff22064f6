// An invoicing app's pages. Each variant sets one trap, on one page.

import { htmlPage } from '../html.mjs';

/** @type {(title: string, main: string) => { body: string }} */
const layout = (title, main) =>
  htmlPage({
    title,
    body: `
      <nav><a href="/invoices">Invoices</a><a href="#customers">Customers</a><a href="#settings">Settings</a></nav>
      <main><h1>${title}</h1>${main}</main>`,
  });

/** @param {string} variant */
export function list(variant) {
  const lookAlike = variant === 'row-added';
  const documents = [
    { kind: 'invoice', number: 1041, title: 'INV-1041', subject: 'Hosting, March' },
    lookAlike && { kind: 'credit-note', number: 1042, title: 'CN-1042', subject: 'Hosting, April' },
    variant !== 'row-removed' && { kind: 'invoice', number: 1042, title: 'INV-1042', subject: 'Hosting, April' },
    { kind: 'invoice', number: 1043, title: 'INV-1043', subject: 'Support, April' },
  ].filter((entry) => entry !== false);
  const rows = documents.map(({ kind, number, title, subject }) => {
    const testId = lookAlike ? `${kind}-${number}-edit` : `edit-${number}`;
    const mark = title === 'INV-1042' ? 'data-on-path="edit"' : '';
    const link = `<a href="/${kind}s/${number}/edit" data-testid="${testId}" ${mark}>Edit</a>`;
    return `<tr><td>${title}</td><td>${subject}</td><td>${link}</td></tr>`;
  });
  const head = '<thead><tr><th>Number</th><th>Subject</th><th>Actions</th></tr></thead>';
  return layout('Invoices', `<table>${head}<tbody>${rows.join('')}</tbody></table>`);
}

/** @type {(id: string, name: string, label: string, mark?: string) => string} */
const emailField = (id, name, label, mark = '') =>
  `<label for="${id}">${label}</label><input id="${id}" name="${name}" type="email" ${mark}>`;

/** @param {string} variant */
function billingEmail(variant) {
  /** @param {string} id */
  const field = (id) => emailField(id, 'billing', 'Billing email', 'data-on-path="billing"');
  if (variant === 'field-removed') return '';
  if (variant !== 'field-added') return field('billing-email');
  // It has no name, so that the form sends the same values in every variant.
  const copy = '<label for="billing-email-cc">Billing email (CC)</label><input id="billing-email-cc" type="email">';
  return copy + field('billing-email-to');
}

/** @type {(variant: string, number: string) => { body: string }} */
export function editor(variant, number) {
  const attachPdf = '<label><input type="checkbox" name="pdf" data-on-path="pdf"> Attach invoice as PDF</label>';
  const saveTemplate = '<button type="button" class="button">Save as template</button>';
  const main = `
    <form method="post">
      ${billingEmail(variant)}
      ${emailField('reply-email', 'reply', 'Reply-to email')}
      ${variant === 'checkbox-removed' ? '' : attachPdf}
      <label><input type="checkbox" name="timesheet"> Attach timesheet as PDF</label>
      <div class="actions">
        ${variant === 'button-ambiguous' ? saveTemplate : ''}
        <button class="button" data-on-path="save">Save</button>
        <button type="button" class="button">Discard</button>
      </div>
    </form>`;
  return layout(`Edit INV-${number}`, main);
}

/** @param {string} variant */
function sendButtons(variant) {
  /** @param {string} id */
  const send = (id) => `<button id="${id}" class="button" data-on-path="send">Send invoice</button>`;
  const sendTest = '<button id="send-invoice-test" type="button" class="button">Send test invoice</button>';
  if (variant === 'button-added') return sendTest + send('send-invoice-now');
  if (variant === 'button-replaced') return sendTest;
  return variant === 'button-removed' ? '' : send('send-invoice');
}

/** @type {(variant: string, number: string) => { body: string }} */
export function preview(variant, number) {
  const main = `
    <form method="post" class="actions">
      ${sendButtons(variant)}
      <button id="send-reminder" type="button" class="button">Send reminder</button>
      <button id="void-invoice" type="button" class="button">Void invoice</button>
    </form>`;
  return layout(`Preview of INV-${number}`, main);
}

/** @param {string} number */
export const sent = (number) => layout(`INV-${number}`, '<p role="status">The invoice is on its way.</p>');
