// Counts a folder's locator calls with TypeScript's parser, and how many `tenure locators` lists.
//
//   node benches/check/recall.mjs FOLDER [BINARY]

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const SEEKS = /^(locator|frameLocator|getBy(Role|Text|Label|Placeholder|AltText|Title|TestId))$/;

/** @type {(folder: string) => string[]} */
export const scriptsIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(
    (file) => /\.[cm]?[jt]sx?$/.test(file) && !/node_modules|\.d\.[cm]?ts$/.test(file),
  );

/** @type {(folder: string, binary: string) => { calls: number, missed: string[] }} */
export function recall(folder, binary) {
  const { stdout } = spawnSync(binary, ['locators', '--format', 'json'], { cwd: folder, maxBuffer: 2 ** 30 });
  /** @type {{ file: string, calls: { method: string, line: number }[] }[]} */
  const locators = JSON.parse(String(stdout)).locators ?? [];
  /** @type {Map<string, number>} */
  const listed = new Map();
  for (const key of locators.flatMap(({ file, calls }) => calls.map(({ line, method }) => `${file}:${line} ${method}`))) {
    listed.set(key, (listed.get(key) ?? 0) + 1);
  }
  /** @type {string[]} */
  const missed = [];
  let calls = 0;
  for (const file of scriptsIn(folder)) {
    const source = ts.createSourceFile(file, readFileSync(join(folder, file), 'utf8'), ts.ScriptTarget.Latest);
    /** @param {ts.Node} node */
    const visit = (node) => {
      const callee = ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression) && node.expression.name;
      if (callee && SEEKS.test(callee.text) && node.arguments.length) {
        const key = `${file}:${source.getLineAndCharacterOfPosition(callee.getStart(source)).line + 1} ${callee.text}`;
        calls += 1;
        if (listed.get(key)) listed.set(key, Number(listed.get(key)) - 1);
        else missed.push(key);
      }
      ts.forEachChild(node, visit);
    };
    visit(source);
  }
  return { calls, missed };
}

if (resolve(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const binary = process.argv[3] ?? fileURLToPath(new URL('../../target/release/tenure', import.meta.url));
  const { calls, missed } = recall(process.argv[2], resolve(binary));
  console.log([...missed, `${calls - missed.length} of ${calls} calls listed`].join('\n'));
}
