import { clicking } from '../app.mjs';

/** @import { Site } from '../site.mjs' */

// Random ids would make the links differ between the releases.
const NUMBER_IDS = `
import glob, sqlite3
db = sqlite3.connect(glob.glob('.prefect/*.db')[0])
fixed = "printf('00000000-0000-4000-8000-%012d', rowid)"
db.execute(f'update deployment set flow_id = (select {fixed} from flow where id = flow_id)')
for table in ['flow', 'deployment']:
    db.execute(f'update {table} set id = {fixed}')
db.commit()`;

/** @type {(site: Site, path: string, data: object) => Promise<{ id: string }>} */
async function create(site, path, data) {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(data) };
  const response = await fetch(`${site.url}/api/${path}/`, request);
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return response.json();
}

/** @type {import('../app.mjs').App} */
export default {
  kind: 'vue',
  language: 'en',
  heldOut: false,
  port: 18409,
  old: { version: '2.8.7', asOf: '2023-03-28', python: '3.9', pypi: ['prefect==2.8.7'] },
  new: { version: '3.4.14', asOf: '2025-09-01', python: '3.11', pypi: ['prefect==3.4.14'] },
  async start(site) {
    site.env.PREFECT_API_URL = `${site.url}/api`;
    await site.serve('prefect', 'server', 'start', '--analytics-off', '--host', site.host, '--port', site.port);
    for (const name of ['import-books', 'send-reminders', 'count-loans']) {
      const flow = await create(site, 'flows', { name });
      await create(site, 'deployments', { name: `${name}-nightly`, flow_id: flow.id });
      await create(site, 'work_pools', { name: `${name}-pool`, type: 'process' });
    }
    await site.run('python', '-c', NUMBER_IDS);
  },
  prepare: async (page, site) => site.isOld || clicking('/flows', '.p-modal button:has-text("Skip")')(page, site),
  pages: {
    flows: '/flows',
    flow: clicking('/flows', 'a:has-text("count-loans")'),
    deployments: '/deployments',
    deployment: clicking('/deployments', 'a:has-text("count-loans-nightly")'),
    pools: '/work-pools',
    'pool-edit': '/work-pools/work-pool/count-loans-pool/edit',
    blocks: '/blocks/catalog',
    'block-add': '/blocks/catalog/secret/create',
    settings: '/settings',
  },
};
