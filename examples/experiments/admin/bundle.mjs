// Builds the admin for production, and keeps the result until a source or a package changes.

import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** @typedef {{ script: string, style: string }} Bundle */

const root = fileURLToPath(new URL('../../..', import.meta.url));
const sources = fileURLToPath(new URL('app', import.meta.url));
const cache = join(root, 'node_modules/.cache/tenure-experiments');

function fingerprint() {
  const inputs = [
    fileURLToPath(import.meta.url),
    join(root, 'package-lock.json'),
    ...readdirSync(sources).map((name) => join(sources, name)),
  ];
  return inputs.reduce((hash, file) => hash.update(readFileSync(file)), createHash('sha256')).digest('hex');
}

/** @returns {Promise<Bundle>} */
async function build() {
  const esbuild = await import('esbuild');
  const { outputFiles } = await esbuild.build({
    entryPoints: [join(sources, 'main.jsx')],
    bundle: true,
    minify: true,
    jsx: 'automatic',
    define: { 'process.env.NODE_ENV': '"production"' },
    outdir: cache,
    write: false,
  });
  /** @param {string} extension */
  const output = (extension) => outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? '';
  return { script: output('.js'), style: output('.css') };
}

/** @returns {Promise<Bundle>} */
export async function bundle() {
  const file = join(cache, `admin-${fingerprint().slice(0, 16)}.json`);
  if (!existsSync(file)) {
    // Renamed into place, since several servers may start at once.
    const draft = `${file}.${randomUUID()}`;
    mkdirSync(cache, { recursive: true });
    writeFileSync(draft, JSON.stringify(await build()));
    renameSync(draft, file);
  }
  return JSON.parse(readFileSync(file, 'utf8'));
}
