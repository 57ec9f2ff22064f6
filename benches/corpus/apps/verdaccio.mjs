import { BOOKS, clicking } from '../app.mjs';

const DETAIL = '/-/web/detail/persuasion';
const VERSIONS = ['1.0.0', '1.1.0', '2.0.0'];
const PUBLISHED = '2020-01-01T00:00:00.000Z';

/** @type {(name: string, author: string, url: string) => object} */
function manifest(name, author, url) {
  const details = {
    name,
    description: `A novel by ${author}`,
    author: { name: author, email: 'desk@example.com' },
    license: 'MIT',
    homepage: `https://example.com/${name}`,
    bugs: { url: `https://example.com/${name}/issues` },
    repository: { type: 'git', url: `https://example.com/${name}.git` },
    dependencies: { emma: '^1.0.0', kokoro: '^2.0.0' },
  };
  return {
    name,
    readme: `# ${name}\n\nRead [the first chapter](https://example.com/${name}/1).`,
    'dist-tags': { latest: VERSIONS.at(-1) },
    time: Object.fromEntries(['created', 'modified', ...VERSIONS].map((key) => [key, PUBLISHED])),
    versions: Object.fromEntries(
      VERSIONS.map((version) => [version, { ...details, version, dist: { tarball: `${url}/${name}/-/${name}-${version}.tgz` } }]),
    ),
  };
}

/** @type {(index: number) => import('../app.mjs').Steps} */
const tab = (index) => clicking(DETAIL, `[role=tab] >> nth=${index}`);

/** @type {import('../app.mjs').App} */
export default {
  kind: 'react',
  language: 'es',
  heldOut: true,
  port: 18407,
  old: { version: '4.8.1', asOf: '2020-09-01', npm: ['verdaccio@4.8.1'] },
  new: { version: '6.1.6', asOf: '2025-09-01', npm: ['verdaccio@6.1.6'] },
  start(site) {
    const books = BOOKS.map(([title, author]) => [title.toLowerCase().replace(' ', '-'), author]);
    for (const [name, author] of books) site.write({ [`storage/${name}/package.json`]: manifest(name, author, site.url) });
    site.write({
      'storage/.verdaccio-db.json': { list: books.map(([name]) => name), secret: 'c'.repeat(32) },
      'config.yaml': {
        storage: './storage',
        auth: { htpasswd: { file: './htpasswd' } },
        packages: { '**': { access: '$all' } },
        web: { gravatar: false },
        i18n: { web: 'es-ES' },
      },
    });
    return site.serve('verdaccio', '--config', 'config.yaml', '--listen', site.address);
  },
  pages: {
    packages: clicking('/', 'text=A novel by'),
    login: clicking('/', '[data-testid=header--button-login]'),
    information: clicking('/', '[data-testid=header--tooltip-info]'),
    readme: tab(0),
    dependencies: tab(1),
    versions: tab(2),
    uplinks: tab(3),
  },
};
