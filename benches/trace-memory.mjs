// Measures the peak memory of `tenure ingest` on a large synthetic trace. Needs GNU time.
// Usage: node benches/trace-memory.mjs [--megabytes 200] [--rows 2000]

import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { crc32, deflateRawSync } from 'node:zlib';

const tenure = process.env.TENURE ?? fileURLToPath(new URL('../target/release/tenure', import.meta.url));
const { values } = parseArgs({
  options: { megabytes: { type: 'string', default: '200' }, rows: { type: 'string', default: '2000' } },
});

/** @type {(html: unknown[]) => string} */
function snapshot(html) {
  const place = { callId: 'call@1', pageId: 'page@1', frameId: 'frame@1', frameUrl: 'http://localhost/' };
  return `${JSON.stringify({ type: 'frame-snapshot', snapshot: { ...place, isMainFrame: true, html } })}\n`;
}

/** One navigation, then snapshots of a long table. The last one refers to a node in each of them. */
function trace() {
  const events = [
    { type: 'context-options', wallTime: Date.now(), monotonicTime: 0 },
    { type: 'before', callId: 'call@1', class: 'Frame', method: 'goto', params: { url: 'http://localhost/' } },
    { type: 'after', callId: 'call@1', endTime: 1 },
  ];
  const rows = Array.from({ length: Number(values.rows) }, (_, row) => ['TR', { class: 'row' }, ['TD', {}, `Row ${row}`]]);
  const table = snapshot(['TABLE', {}, ...rows]);
  const count = Math.ceil((Number(values.megabytes) * 1e6) / table.length);
  const last = snapshot(['BODY', {}, ...Array.from({ length: count }, (_, back) => [[back + 1, 0]])]);
  return Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join('') + table.repeat(count) + last);
}

/** @type {(numbers: number[]) => Buffer} */
const words = (numbers) => Buffer.from(Uint32Array.from(numbers).buffer);

/** @type {(name: string, content: Buffer) => Buffer} A zip archive of one deflated entry. */
function zip(name, content) {
  const packed = deflateRawSync(content, { level: 1 });
  const version = Buffer.from([20, 0]);
  // Flags and method, time and date, checksum, sizes, and the name's length.
  const header = Buffer.concat([version, words([8 << 16, 0x21 << 16, crc32(content), packed.length, content.length, name.length])]);
  const entry = Buffer.concat([words([0x04034b50]), header, Buffer.from(name), packed]);
  const directory = Buffer.concat([words([0x02014b50]), version, header, Buffer.alloc(14), Buffer.from(name)]);
  return Buffer.concat([entry, directory, words([0x06054b50, 0, 0x00010001, directory.length, entry.length]), Buffer.alloc(2)]);
}

const folder = mkdtempSync(join(tmpdir(), 'tenure-bench-'));
try {
  writeFileSync(join(folder, 'table.zip'), zip('0.trace', trace()));
  const run = spawnSync('/usr/bin/time', ['-f', '%M', tenure, 'ingest', 'table.zip'], { cwd: folder, encoding: 'utf8' });
  if (run.status !== 0) throw run.error ?? new Error(run.stdout + run.stderr);
  const kilobytes = Number(run.stderr.trim().split('\n').at(-1));
  console.log(`A trace of ${values.megabytes} MB: ${Math.round(kilobytes / 1000)} MB of memory at the peak`);
} finally {
  rmSync(folder, { recursive: true });
}
