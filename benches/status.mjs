// Times `tenure status` on histories of 10,000 and 100,000 runs, made from the demo's recording.
//
//   cargo build --release && node benches/status.mjs [BINARY]
//
// It needs GNU time at /usr/bin/time, for peak memory.

import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const RUNS_PER_FLOW = 200;
const ROUNDS = 5;

const root = fileURLToPath(new URL('..', import.meta.url));
const tenure = resolve(process.argv[2] ?? join(root, 'target/release/tenure'));
const folder = mkdtempSync(join(tmpdir(), 'tenure-status-'));

try {
  execFileSync(tenure, ['ingest', join(root, 'examples/shop/order-a-kettle'), '--history', 'seed'], { cwd: folder });
  const seeds = join(folder, 'seed/order-a-kettle');
  const record = JSON.parse(readFileSync(join(seeds, readdirSync(seeds)[0]), 'utf8'));
  let flows = 0;
  for (const runs of [10_000, 100_000]) {
    for (; flows < runs / RUNS_PER_FLOW; flows++) {
      mkdirSync(join(folder, `runs/flow${flows}`), { recursive: true });
      for (let night = 0; night < RUNS_PER_FLOW; night++) {
        Object.assign(record.run, { id: `n${night}`, time: new Date(Date.now() - night * 86_400_000) });
        writeFileSync(join(folder, `runs/flow${flows}/n${night}.json`), JSON.stringify(record, null, 2));
      }
    }
    const rounds = Array.from({ length: ROUNDS }, () => {
      const { stdout, stderr } = spawnSync('/usr/bin/time', ['-f', '%e %M', tenure, 'status', '--history', 'runs'], { cwd: folder });
      if (String(stdout).match(/ ready /g)?.length !== flows) throw new Error(`not every flow is ready: ${stdout}${stderr}`);
      return String(stderr).split(' ').map(Number);
    });
    const [seconds, kilobytes] = rounds.toSorted((a, b) => a[0] - b[0])[Math.floor(ROUNDS / 2)];
    console.log(`${runs} runs of ${flows} flows: ${seconds} s, ${(kilobytes / 1024).toFixed(0)} MB`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
