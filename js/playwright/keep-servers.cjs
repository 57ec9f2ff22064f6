// A global setup that reports the environment variables that the web servers set, and then keeps
// those servers running until its standard input closes.

const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

/** @param {import('@playwright/test').FullConfig} config */
module.exports = async (config) => {
  const variables = Object.entries(process.env).filter(([name]) => config.metadata.variables.includes(name));
  writeFileSync(join(__dirname, 'servers.json'), JSON.stringify(variables), { mode: 0o600 });
  await new Promise((closed) => process.stdin.on('close', closed).resume());
};
