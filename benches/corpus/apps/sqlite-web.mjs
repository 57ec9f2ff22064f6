import { createLibrary } from '../library.mjs';

/** @type {import('../app.mjs').App} */
export default {
  kind: 'server-rendered',
  language: 'en',
  heldOut: false,
  port: 18403,
  old: { version: '0.3.5', asOf: '2019-06-01', python: '3.7', pypi: ['sqlite-web==0.3.5', 'markupsafe==1.1.1'] },
  new: { version: '0.6.4', asOf: '2025-01-01', python: '3.11', pypi: ['sqlite-web==0.6.4'] },
  async start(site) {
    await createLibrary(site);
    await site.serve('sqlite_web', '--no-browser', '--host', site.host, '--port', site.port, 'library.db');
  },
  pages: {
    home: '/',
    structure: '/books/',
    content: '/books/content/',
    query: '/books/query/',
    import: '/books/import/',
    'add-column': '/books/add-column/',
    'add-index': '/books/add-index/',
    'rename-column': '/books/rename-column/?rename=year',
  },
};
