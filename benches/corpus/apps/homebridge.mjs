import { pbkdf2Sync } from 'node:crypto';
import { clicking, open, signIn, USER } from '../app.mjs';

const SALT = 'corpus';

/** @type {(username: string, index: number) => object} */
const account = (username, index) => ({
  id: index + 1,
  username,
  name: username,
  admin: index === 0,
  salt: SALT,
  hashedPassword: pbkdf2Sync(USER.password, SALT, 1000, 64, 'sha512').toString('hex'),
});

/** @type {(name: string) => string} */
const button = (name) => `button:has-text("${name}"), button[aria-label="${name}"]`;

/** @type {import('../app.mjs').App} */
export default {
  kind: 'angular',
  language: 'fr',
  heldOut: false,
  port: 18411,
  old: { version: '4.41.1', asOf: '2021-08-01', npm: ['homebridge-config-ui-x@4.41.1'] },
  new: { version: '5.10.0', asOf: '2025-11-20', npm: ['homebridge-config-ui-x@5.10.0'] },
  start(site) {
    const bridge = { name: 'Library', username: '0E:00:00:00:00:01', port: 51826, pin: '031-45-154' };
    const platform = { platform: 'config', name: 'Config', host: site.host, port: site.port, lang: 'fr' };
    site.write({
      'config.json': { bridge, accessories: [], platforms: [platform] },
      'auth.json': [USER.name, 'alice', 'bruno'].map(account),
      // The terminal is a native module, and no page here opens one.
      'no-terminal.cjs': `const Module = require('module'), load = Module._load;
Module._load = (name, ...rest) => (name.includes('node-pty') ? {} : load(name, ...rest));`,
    });
    const server = `${site.installed}/node_modules/homebridge-config-ui-x/dist/bin/standalone.js`;
    return site.serve('node', '--require', './no-terminal.cjs', server, '-U', site.folder);
  },
  pages: {
    login: async (page) => {
      await open(page, '/login');
      await page.locator('input[type=password]').waitFor();
    },
    status: (page) => signIn(page, '/login'),
    users: clicking('/users', 'text=alice'),
    'user-add': clicking('/users', button('Ajouter un utilisateur')),
    'user-edit': clicking('/users', button('Modifier')),
    'two-factor': clicking('/users', button('Configuration 2FA')),
    settings: '/settings',
    config: '/config',
  },
};
