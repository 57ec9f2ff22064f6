import { BOOKS, clicking, open } from '../app.mjs';

/** @type {(index: number) => string} */
const watchId = (index) => `00000000-0000-4000-8000-00000000000${index}`;
const EDIT = `/edit/${watchId(0)}`;

/** @type {import('../app.mjs').App} */
export default {
  kind: 'server-rendered',
  language: 'en',
  heldOut: true,
  port: 18404,
  old: { version: '0.39.12', asOf: '2022-05-01', python: '3.9', pypi: ['changedetection.io==0.39.12', 'setuptools'] },
  new: { version: '0.50.43', asOf: '2025-12-01', python: '3.11', pypi: ['changedetection.io==0.50.43'] },
  async start(site) {
    // Paused, so that nothing is fetched.
    const watches = BOOKS.map(([title], index) => ({ uuid: watchId(index), url: `${site.url}/books/${index}`, title, tag: '', paused: true }));
    const watching = Object.fromEntries(watches.map((watch) => [watch.uuid, watch]));
    site.write({ 'data/url-watches.json': { watching, settings: { application: {} } } });
    // It skips its update check where it believes that it is being tested.
    Object.assign(site.env, { GITHUB_REF: 'corpus', DISABLE_VERSION_CHECK: 'true' });
    await site.serve('changedetection.io', '-d', `${site.folder}/data`, '-h', site.host, '-p', site.port);
  },
  pages: {
    watches: '/',
    edit: EDIT,
    'edit-request': clicking(EDIT, 'a[href="#request"]'),
    'edit-filters': clicking(EDIT, 'a[href="#filters-and-triggers"]'),
    'edit-notifications': clicking(EDIT, 'a[href="#notifications"]'),
    settings: '/settings',
    'settings-notifications': clicking('/settings', 'a[href="#notifications"]'),
    'settings-filters': clicking('/settings', 'a[href="#filters"]'),
    import: (page, site) => open(page, site.isOld ? '/import' : '/imports/import'),
  },
};
