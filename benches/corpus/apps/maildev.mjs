import { BOOKS, clicking, open } from '../app.mjs';

const SMTP_PORT = 18512;
const MAIL = 'text=Kokoro is due';
const DISPLAY = '[ng-click*=display]';

/** @type {(host: string) => string} */
const seed = (host) => `
import smtplib
from email.message import EmailMessage
with smtplib.SMTP('${host}', ${SMTP_PORT}) as server:
    for title, author, year in ${JSON.stringify(BOOKS)}:
        mail = EmailMessage()
        mail['From'], mail['To'], mail['Subject'] = 'desk@example.com', 'reader@example.com', title + ' is due'
        mail.set_content('Please return the book by ' + author)
        mail.add_alternative('<p>Please return the book by ' + author, subtype='html')
        mail.add_attachment(str(year), filename='loan.txt')
        server.send_message(mail)`;

/** @type {import('../app.mjs').App} */
export default {
  kind: 'angular',
  language: 'en',
  heldOut: true,
  port: 18412,
  old: { version: '1.1.0', asOf: '2019-08-01', npm: ['maildev@1.1.0'] },
  new: { version: '2.2.1', asOf: '2025-06-01', npm: ['maildev@2.2.1'] },
  async start(site) {
    site.env.TMPDIR = site.folder;
    // Otherwise the ids of the mails, and so their links, would differ in each run.
    const ids = `let count = 0; require('maildev/lib/utils').makeId = () => 'mail' + ++count;`;
    // The old release assigns to a property that Node has since made read-only.
    const streams = `Object.defineProperty(require('smtp-server/lib/smtp-stream').SMTPStream.prototype, 'closed', { writable: true });`;
    site.write({ 'patch.cjs': site.isOld ? ids + streams : ids });
    site.env.NODE_OPTIONS = '--require ./patch.cjs';
    await site.serve('maildev', '--ip', site.host, '--smtp', SMTP_PORT, '--web-ip', site.host, '--web', site.port);
    await site.run('python3', '-c', seed(site.host));
  },
  pages: {
    inbox: '/',
    mail: clicking('/', MAIL),
    'display-menu': clicking('/', MAIL, DISPLAY),
    'viewport-menu': clicking('/', MAIL, '[ng-click*=viewport]'),
    text: clicking('/', MAIL, DISPLAY, '[ng-click*=plain]'),
    headers: clicking('/', MAIL, DISPLAY, '[ng-click*=headers]'),
    search: async (page) => {
      await open(page, '/');
      await page.locator('.search-input').fill('Emma');
    },
  },
};
