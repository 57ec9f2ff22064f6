// One connection for each locator call: tenure asks about the page, then resumes or aborts the call.

const { connect } = require('node:net');
const { resolve } = require('node:path');
const { createInterface } = require('node:readline');
const { whilePaused } = require('./deadlines.cjs');
const queries = require('./queries.cjs');
const { beginStep, currentTest, nextStep, settings, wellFormed } = require('./traffic.cjs');
const { runningTimeout, timeoutOf } = require('./versions.cjs');

/** @typedef {(selector: string | undefined, values: any[]) => Promise<any>} Perform */

/**
 * @typedef {object} LocatorCall
 * @property {any} frame
 * @property {() => Promise<any>} [findFrame] The frame to ask about, if the locator may match in any.
 * @property {import('./locator-calls.cjs').FactoryCall[]} chain
 * @property {import('./locator-calls.cjs').SourceLocation[]} stack
 * @property {string} method
 * @property {any[]} values Its arguments, without a selector.
 * @property {number} optionsIndex How many of them come before the options.
 */

/** The calls that may make a page send something. A chain's navigations and keys count themselves. */
const ACTS = /^(click|dblclick|tap|hover|focus|blur|(un)?check|setChecked|clear|fill|type|press|select|setInput|drag|drop|dispatch)/;

/** A config may load secrets from a file, and tenure must know them to keep them out of reports. */
let hasSentEnvironment = false;

/** @type {(call: LocatorCall, test: ReturnType<typeof currentTest>) => object} */
function toMessage({ frame, chain, stack, method, values, optionsIndex }, test) {
  const options = values[optionsIndex] ?? {};
  const isAssertion = method === '_expect';
  const given = isAssertion
    ? (options.expectedText ?? []).map((/** @type {{ string?: string }} */ text) => text.string)
    : [values[0]].flat().map((value) => value?.label ?? value?.value ?? value);
  return {
    test: test && {
      id: test.testId,
      file: resolve(test.config.rootDir, test.titlePath[0]),
      project: test.project.name,
      titles: test.titlePath.slice(1),
    },
    testIdAttribute: queries.testIdAttribute(frame),
    url: frame.page().url(),
    environment: hasSentEnvironment ? {} : process.env,
    chain,
    stack,
    operation: {
      method: isAssertion ? values[0] : method,
      values: optionsIndex ? given.filter((/** @type {unknown} */ value) => typeof value === 'string') : [],
      isNot: Boolean(options.isNot),
      strict: options.strict,
      state: options.state,
      expectsNone: isAssertion && (options.expectedText?.length === 0 || options.expectedNumber === 0),
      timeout: Math.round(options.timeout ?? timeoutOf(frame.page(), 'timeout', {})),
      isTimeoutGiven: options.timeout !== undefined,
      hasPosition: Boolean(options.position),
      isForced: Boolean(options.force),
    },
  };
}

/** @type {(call: LocatorCall, perform: Perform) => Promise<any>} */
async function interceptCall(call, perform) {
  const { port = 0, token } = settings.observer ?? {};
  const test = currentTest();
  const socket = connect({ port, host: '127.0.0.1', noDelay: true });
  const lines = createInterface(socket);
  // Without tenure, the test runs unobserved.
  socket.on('error', () => lines.close());
  lines.on('error', () => lines.close());
  const send = (/** @type {unknown} */ reply) => socket.write(`${JSON.stringify(reply, wellFormed)}\n`);
  const commands = lines[Symbol.asyncIterator]();
  let extension = 0;

  /** @param {number} time Changes how much longer than usual the test, hook or fixture may take. */
  function extendTimeout(time) {
    const timeout = test ? runningTimeout(test) : 0;
    if (timeout > extension) test?.setTimeout(timeout + time - extension);
    extension = time;
  }

  /** Answers queries until another kind of command comes. */
  async function answerQueries() {
    for (;;) {
      const { value } = await commands.next().catch(() => ({ value: undefined }));
      const command = JSON.parse(value ?? '{}');
      if (!command.type) return command;
      if (command.extraTime) extendTimeout(command.extraTime);
      send(await queries.answer((await call.findFrame?.()) ?? call.frame, command));
    }
  }

  socket.write(`${token}\n`);
  const step = nextStep();
  send({ ...toMessage(call, test), step });
  hasSentEnvironment = true;
  let command = await whilePaused(answerQueries);
  if (extension || command.extraTime) extendTimeout(command.extraTime ?? 0);

  /** @type {(command: { selector?: string, timeout?: number, onlyClicks?: boolean }) => Promise<any>} */
  async function attempt({ selector, timeout, onlyClicks }) {
    const values = [...call.values];
    if (timeout) values[call.optionsIndex] = { ...values[call.optionsIndex], timeout };
    if (ACTS.test(call.method) && call.chain.length) beginStep(call.frame.page(), false, step);
    const act = () =>
      onlyClicks && selector ? queries.locate(call.frame, selector).click() : perform(selector ?? undefined, values);
    // A drag also reports its target, which must not wait for the drag.
    return await (call.method.startsWith('drag') ? act() : queries.whileRunning(call.frame, act));
  }

  try {
    for (;;) {
      if (command.abort) throw new Error(command.abort);
      const outcome = attempt(command);
      const hasPassed = (/** @type {any} */ result) =>
        call.method !== '_expect' || result.matches !== Boolean(call.values[1].isNot);
      send(await outcome.then(hasPassed, () => false));
      // A closed connection accepts the outcome. Any other command is a retry.
      command = await answerQueries();
      if (!Object.keys(command).length) return await outcome;
    }
  } finally {
    socket.destroy();
  }
}

module.exports = { interceptCall, settings };
