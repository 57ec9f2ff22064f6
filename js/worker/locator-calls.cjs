// Remembers how each locator was made: the calls, their arguments and their source locations.

const { isAbsolute } = require('node:path');
const { fileURLToPath } = require('node:url');
const { types } = require('node:util');

/** @typedef {{ file: string, line: number, column: number }} SourceLocation */
/** @typedef {{ method: string, arguments: unknown[], stack: SourceLocation[], skipped?: number }} FactoryCall */

const LOCATOR_FACTORIES = [
  ...['locator', 'frameLocator', 'getByRole', 'getByText', 'getByLabel', 'getByPlaceholder'],
  ...['getByAltText', 'getByTitle', 'getByTestId', 'filter', 'and', 'or', 'first', 'last', 'nth'],
  ...['contentFrame', 'owner', 'describe', 'visible', 'within'],
];
const MAX_CALLERS = 10;

/** @type {WeakMap<object, FactoryCall[]>} */
const chains = new WeakMap();
let isUntracked = false;

/** @returns {SourceLocation[]} The project's own frames, innermost first, as its source maps give them. */
function callers() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 40;
  const { stack = '' } = new Error();
  Error.stackTraceLimit = limit;
  return parseStack(stack).slice(0, MAX_CALLERS);
}

/** @type {(stack: string) => SourceLocation[]} */
const parseStack = (stack) =>
  stack.split('\n').flatMap((frame) => {
    const found = /^\s*at (?:async )?(?:[^/\\]*? \()?(.+):(\d+):(\d+)\)?$/.exec(frame);
    if (!found) return [];
    const file = found[1].startsWith('file:') ? fileURLToPath(found[1]) : found[1];
    const isExternal = !isAbsolute(file) || /[/\\]node_modules[/\\]/.test(file) || file.startsWith(__dirname);
    return isExternal ? [] : [{ file, line: Number(found[2]), column: Number(found[3]) }];
  });

/** @type {(value: any) => unknown} */
function serializeArgument(value) {
  if (typeof value === 'string') return { text: value.toWellFormed() };
  if (typeof value === 'boolean') return { bool: value };
  if (Number.isFinite(value)) return { number: value };
  if (types.isRegExp(value)) return { pattern: [value.source, value.flags] };
  if (chains.has(value)) return { chain: chains.get(value) };
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return 'unknown';
  const given = Object.entries(value).filter(([, field]) => field !== undefined);
  return { options: given.map(([key, field]) => [key, serializeArgument(field)]) };
}

/** @type {(method: string, values: unknown[], stack?: SourceLocation[]) => FactoryCall} */
const factoryCall = (method, values, stack = callers()) => ({
  method,
  arguments: values.filter((value) => value !== undefined).map(serializeArgument),
  stack,
});

/** @type {(before: FactoryCall[], method: string, values: any[]) => FactoryCall[] | undefined} */
function extendChain(before, method, values) {
  // The search begins in any frame. See `any-frame.cjs`.
  if (method === 'frameLocator' && values[0] === undefined) return before;
  if (method !== 'within') return [...before, factoryCall(method, values)];
  // These apply inside each parent, which no chain of calls can say.
  const isRelative = before.some((call) => ['first', 'last', 'nth', 'and', 'or'].includes(call.method));
  const parent = chains.get(values[0]);
  return parent && !isRelative ? [...parent, ...before] : undefined;
}

/** @type {(prototype: any, chainOf: (owner: object) => FactoryCall[] | undefined) => void} */
function trackFactories(prototype, chainOf) {
  for (const method of LOCATOR_FACTORIES.filter((name) => prototype[name])) {
    const create = prototype[method];
    prototype[method] = function (/** @type {unknown[]} */ ...values) {
      const before = isUntracked ? undefined : chainOf(this);
      // `getByRole` calls `locator`, which must not be recorded as well.
      const locator = untracked(() => create.apply(this, values));
      const chain = before && extendChain(before, method, values);
      if (chain) chains.set(locator, chain);
      return locator;
    };
  }
}

/** @type {<T>(create: () => T) => T} */
function untracked(create) {
  const wasUntracked = isUntracked;
  isUntracked = true;
  try {
    return create();
  } finally {
    isUntracked = wasUntracked;
  }
}

module.exports = { callers, chains, factoryCall, parseStack, trackFactories, untracked };
