// Packs the npm package, installs it and runs it. TENURE_BINARY names a built tenure.

import assert from 'node:assert/strict';
import { execFileSync, execSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { after, before, beforeEach, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';

const built = process.env.TENURE_BINARY ?? '';
assert.ok(fs.existsSync(built), 'Set TENURE_BINARY to the path of a built tenure.');

const isWindows = process.platform === 'win32';
const platform = `${process.platform}-${process.arch}`;
const project = fs.mkdtempSync(join(tmpdir(), 'tenure npm '));
const { name } = JSON.parse(fs.readFileSync(new URL('package.json', import.meta.url), 'utf8'));
const installed = join(project, 'node_modules', name);
const launcher = join(installed, 'launcher.cjs');
const binary = join(`${installed}-${platform}`, isWindows ? 'tenure.exe' : 'tenure');
const options = /** @type {const} */ ({
  cwd: project,
  encoding: 'utf8',
  env: { ...process.env, npm_config_offline: 'true', npm_config_cache: join(project, 'cache') },
});

/** @param {string[]} words */
const tenure = (...words) => spawnSync(process.execPath, [launcher, ...words], options);

const packer = fileURLToPath(new URL('../scripts/pack-npm.mjs', import.meta.url));
/** @param {string[]} words */
const pack = (...words) => basename(execFileSync(process.execPath, [packer, ...words], options).trim());

/** @param {string} script What runs in the place of the binary. */
const standIn = (script) => fs.writeFileSync(binary, script, { mode: 0o755 });

describe('the npm package', () => {
  before(() => {
    // Compressing a debug build takes many seconds, so it is copied in after the install.
    fs.writeFileSync(join(project, 'small'), 'small');
    fs.writeFileSync(join(project, 'package.json'), '{ "private": true }');
    const tarball = pack('--out', '.', `${platform}=small`, 'aix-ppc64=small');
    execSync(`npm install --no-audit --no-fund ./${tarball}`, options);
    assert.equal(fs.readFileSync(binary, 'utf8'), 'small');
    assert.ok(!fs.existsSync(`${installed}-aix-ppc64`));
  });
  after(() => fs.rmSync(project, { recursive: true, force: true }));

  test('for a registry, it depends on its own version of each platform', () => {
    const tarball = pack('--out', 'registry', '--for-registry', `${platform}=small`);
    const manifest = JSON.parse(execSync(`tar -xOf registry/${tarball} package/package.json`, options));
    assert.deepEqual(manifest.optionalDependencies, { [`${name}-${platform}`]: manifest.version });
  });

  describe('with the real binary', () => {
    before(() => fs.copyFileSync(built, binary));

    test('npx runs it, and it has the version of the package', () => {
      const { version } = JSON.parse(fs.readFileSync(join(installed, 'package.json'), 'utf8'));
      assert.equal(execSync('npx --no-install tenure --version', options).trim(), `tenure ${version}`);
    });

    test('a usage error exits with 2', () => {
      const { status, stderr } = tenure('no such command');
      assert.equal(status, 2);
      assert.match(stderr, /'no such command'/);
    });

    test('a lost executable bit is restored', () => {
      fs.chmodSync(binary, 0o644);
      assert.equal(tenure('--version').status, 0);
    });

    test('another platform is told what to do', () => {
      const pretend = join(project, 'pretend.cjs');
      fs.writeFileSync(pretend, "Object.defineProperty(process, 'arch', { value: 'mips' });");
      const { status, stderr } = spawnSync(process.execPath, ['--require', pretend, launcher], options);
      assert.equal(status, 2);
      assert.match(stderr, new RegExp(`no tenure for \\w+-mips, only for ${platform}, aix-ppc64\n.*cargo install`));
    });
  });

  describe('with a script for a binary', { skip: isWindows, timeout: 60_000 }, () => {
    beforeEach(() => fs.rmSync(binary));

    /** Starts one that takes a moment to clean up, and resolves when it listens for signals. */
    async function start(/** @type {string} */ program, /** @type {string[]} */ ...words) {
      standIn(`#!/usr/bin/env node
        for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
          process.on(name, () => setTimeout(() => { console.log(name); process.exit(130); }, 50));
        console.log('ready');
        setTimeout(() => {}, 20_000);`);
      const child = spawn(program, words, options);
      await once(child.stdout, 'data');
      return { child, said: child.stdout.toArray().then((chunks) => chunks.join('').trim()) };
    }

    test('without the binary, it names the package that is missing', () => {
      const { status, stderr } = tenure();
      standIn('');
      assert.equal(status, 2);
      assert.ok(stderr.includes(`${name}-${platform}, which has the binary, is not installed`), stderr);
    });

    test('input, output, arguments and the exit code pass through', () => {
      standIn('#!/bin/sh\ncat; printf "<%s>" "$@" >&2; exit 1');
      const ran = spawnSync(process.execPath, [launcher, 'a "b"', '', '$c'], { ...options, input: 'in' });
      assert.deepEqual([ran.status, ran.stdout, ran.stderr], [1, 'in', '<a "b"><><$c>']);
    });

    for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
      test(`${signal} is passed on, and the cleanup is awaited`, async () => {
        const { child, said } = await start(process.execPath, launcher);
        child.kill(signal);
        assert.deepEqual(await once(child, 'exit'), [130, null]);
        assert.equal(await said, signal);
      });
    }

    test('ending npx ends the binary', async () => {
      const { child, said } = await start('npx', '--no-install', 'tenure');
      child.kill('SIGTERM');
      assert.equal(await said, 'SIGTERM');
    });

    test('death by a signal is passed back', () => {
      standIn('#!/bin/sh\nkill -TERM $$');
      assert.equal(tenure().signal, 'SIGTERM');
    });

    test('a missing loader, as with musl, is explained', { skip: process.platform !== 'linux' }, () => {
      standIn('#!/no/such/loader\n');
      const { status, stderr } = tenure();
      assert.equal(status, 2);
      assert.match(stderr, /needs glibc.*\n.*cargo install/);
    });
  });
});
