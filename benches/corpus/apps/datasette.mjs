import { createLibrary } from '../library.mjs';

/** @type {import('../app.mjs').App} */
export default {
  kind: 'server-rendered',
  language: 'en',
  heldOut: false,
  port: 18402,
  old: { version: '0.30.2', asOf: '2019-11-10', python: '3.7', pypi: ['datasette==0.30.2', 'setuptools'] },
  new: { version: '1.0a19', asOf: '2025-05-01', python: '3.11', pypi: ['datasette==1.0a19'] },
  async start(site) {
    await createLibrary(site);
    await site.serve('datasette', 'serve', 'library.db', '--host', site.host, '--port', site.port);
  },
  pages: {
    home: '/',
    database: '/library',
    books: '/library/books',
    authors: '/library/authors',
    filtered: '/library/books?year__gt=1816&_sort=title',
    facets: '/library/books?_facet=author_id',
    row: '/library/authors/1',
    query: '/library?sql=select+title,+year+from+books+where+year+>+:year&year=1816',
  },
};
