// One installed release while it runs: its scratch folder and its servers.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { delimiter, dirname, extname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** @import { ChildProcess } from 'node:child_process' */
/** @import { RequestListener, Server } from 'node:http' */
/** @import { AddressInfo } from 'node:net' */

const HOST = '127.0.0.1';
const START_TIMEOUT = 120_000;
const STOP_TIMEOUT = 5_000;

/** @type {Record<string, string>} */
const CONTENT_TYPES = { '.html': 'text/html', '.css': 'text/css', '.js': 'text/javascript', '.svg': 'image/svg+xml' };

export class Site {
  host = HOST;
  /** @type {Set<ChildProcess>} */
  #children = new Set();
  /** @type {Server[]} */
  #servers = [];

  /**
   * @param {string} installed The folder of the release.
   * @param {number} port
   * @param {boolean} isOld
   */
  constructor(installed, port, isOld) {
    this.installed = installed;
    this.port = port;
    this.isOld = isOld;
    this.address = `${HOST}:${port}`;
    this.url = `http://${this.address}`;
    /** Commands run here. It starts empty each time. */
    this.folder = join(installed, 'work');
    this.log = join(this.folder, 'output.log');
    const programs = [join(installed, 'env/bin'), join(installed, 'node_modules/.bin'), process.env.PATH];
    /** @type {Record<string, string>} */
    this.env = { PATH: programs.join(delimiter), HOME: this.folder, LANG: 'C.UTF-8', TZ: 'UTC' };
  }

  /** Empties the scratch folder, and gives the app a proxy that refuses its update checks. */
  async open() {
    if (await isListening(this.port)) throw new Error(`port ${this.port} is taken`);
    rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(this.folder);
    const proxy = await this.listen(0, (_, response) => response.writeHead(403).end());
    const url = `http://${HOST}:${/** @type {AddressInfo} */ (proxy.address()).port}`;
    for (const [name, value] of Object.entries({ http_proxy: url, https_proxy: url, no_proxy: HOST })) {
      this.env[name] = this.env[name.toUpperCase()] = value;
    }
  }

  /** @param {Record<string, string | object>} files By path. An object is written as JSON. */
  write(files) {
    for (const [path, content] of Object.entries(files)) {
      const file = join(this.folder, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
    }
  }

  /**
   * Runs a command to its end.
   * @param {string} command
   * @param {(string | number)[]} args
   */
  async run(command, ...args) {
    const [code] = await once(this.#spawn(command, args), 'exit');
    if (code !== 0) throw new Error(`${command} failed, see ${this.log}`);
  }

  /**
   * Starts a server and waits until it listens on the app's port.
   * @param {string} command
   * @param {(string | number)[]} args
   */
  async serve(command, ...args) {
    const child = this.#spawn(command, args);
    await once(child, 'spawn');
    const deadline = Date.now() + START_TIMEOUT;
    while (!(await isListening(this.port))) {
      if (child.exitCode !== null || Date.now() > deadline) throw new Error(`${command} did not start, see ${this.log}`);
      await sleep(250);
    }
  }

  /** @param {string[]} folders Serves each file from the first of them that has it. */
  serveFiles(...folders) {
    return this.listen(this.port, (request, response) => {
      const path = new URL(request.url ?? '/', this.url).pathname.replace(/\/$/, '/index.html');
      for (const folder of folders) {
        try {
          const content = readFileSync(join(folder, path));
          const type = CONTENT_TYPES[extname(path)] ?? 'text/plain';
          return response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(content);
        } catch {
          continue;
        }
      }
      return response.writeHead(404).end();
    });
  }

  /**
   * @param {number} port
   * @param {RequestListener} answer
   */
  async listen(port, answer) {
    const server = createServer(answer).listen(port, HOST);
    this.#servers.push(server);
    await once(server, 'listening');
    return server;
  }

  /** Ends every process and server. It is synchronous, so that an exit handler can call it. */
  kill() {
    for (const server of this.#servers.splice(0)) server.close().closeAllConnections();
    for (const { pid } of this.#children) {
      try {
        if (pid) process.kill(-pid, 'SIGKILL');
      } catch {
        // It has just ended by itself.
      }
    }
  }

  async close() {
    const ends = [...this.#children].map((child) => once(child, 'exit'));
    this.kill();
    await Promise.all(ends);
    // A server's own child can hold the port a moment longer.
    const deadline = Date.now() + STOP_TIMEOUT;
    while (Date.now() < deadline && (await isListening(this.port))) await sleep(250);
  }

  /**
   * @param {string} command
   * @param {(string | number)[]} args
   */
  #spawn(command, args) {
    const log = openSync(this.log, 'a');
    // In a process group of its own, so that its children can be ended with it.
    const options = { cwd: this.folder, env: this.env, detached: true };
    const child = spawn(command, args.map(String), { ...options, stdio: ['ignore', log, log] });
    closeSync(log);
    if (child.pid) this.#children.add(child);
    return child.on('exit', () => this.#children.delete(child));
  }
}

/** @type {(port: number) => Promise<boolean>} */
function isListening(port) {
  const socket = connect(port, HOST);
  return once(socket, 'connect')
    .then(() => true, () => false)
    .finally(() => socket.destroy());
}
