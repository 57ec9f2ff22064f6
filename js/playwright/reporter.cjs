// Writes which files and addresses a run has, and then how each test went, beside this file.

const { renameSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { parseStack } = require('./locator-calls.cjs');

/** @typedef {import('@playwright/test/reporter').Reporter} Reporter */
/** @typedef {import('@playwright/test/reporter').TestCase} TestCase */

/** @type {(name: string, content: unknown) => void} */
function writeJson(name, content) {
  const json = JSON.stringify(content, (_, v) => (typeof v === 'string' ? v.toWellFormed() : v));
  writeFileSync(join(__dirname, `${name}.part`), json, { mode: 0o600 });
  renameSync(join(__dirname, `${name}.part`), join(__dirname, name));
}

/** @type {(test: TestCase) => string} The file that was run, even where a helper declares it. */
function fileOf(test) {
  let suite = test.parent;
  // Above a file are its project and the root.
  while (suite.parent?.parent?.parent) suite = suite.parent;
  return (suite.location ?? test.location).file;
}

/** @type {(test: TestCase) => string} */
function statusOf(test) {
  if (test.expectedStatus === 'skipped') return 'skipped';
  const status = test.results.at(-1)?.status ?? 'skipped';
  if (status === 'skipped' || status === 'interrupted') return 'blocked';
  if (test.expectedStatus === 'failed') return status === 'failed' ? 'skipped' : 'failed';
  return status === 'passed' ? 'passed' : 'failed';
}

/** @implements {Reporter} */
class ResultsReporter {
  /** @type {TestCase[]} */
  tests = [];
  /** @type {string[]} */
  errors = [];
  /** @type {string[]} */
  projects = [];
  /** @type {string[]} */
  setups = [];
  ended = 0;

  /** @type {NonNullable<Reporter['onBegin']>} */
  onBegin(config, suite) {
    this.tests = suite.allTests();
    this.projects = config.projects.map((project) => project.name);
    this.setups = config.projects.flatMap((project) => project.dependencies);
    const implied = process.env.PLAYWRIGHT_TEST_BASE_URL;
    const baseUrls = suite.suites.flatMap((each) => each.project()?.use.baseURL ?? implied ?? []);
    writeJson('plan.json', [[...new Set(this.tests.map(fileOf))], baseUrls]);
  }

  /** @type {NonNullable<Reporter['onError']>} */
  onError(error) {
    this.errors.push(error.message ?? String(error.value));
  }

  onTestEnd() {
    this.ended += 1;
    writeJson('progress.json', [this.ended, this.tests.length]);
  }

  onEnd() {
    const tests = this.tests.map((test) => {
      const { errors = [], steps = [], attachments = [], duration = 0 } = test.results.at(-1) ?? {};
      const ownSteps = steps.filter((step) => step.category === 'test.step');
      const failedStep = ownSteps.findIndex((step) => step.error);
      const attached = (/** @type {string} */ name) => attachments.find((each) => each.name === name)?.path;
      return {
        id: test.id,
        file: fileOf(test),
        titles: test.titlePath().slice(3),
        project: test.parent.project()?.name ?? '',
        isSetup: this.setups.includes(test.parent.project()?.name ?? ''),
        titlePath: test.titlePath().filter(Boolean),
        status: statusOf(test),
        error: errors.map((error) => error.message ?? error.value).join('\n'),
        place: errors.flatMap((error) => parseStack(error.stack ?? '')).at(0) ?? test.location,
        step: failedStep < 0 ? undefined : [failedStep, ownSteps[failedStep].title],
        expectsFailure: test.expectedStatus === 'failed',
        seconds: duration / 1000,
        line: errors.at(0)?.location?.line,
        screenshot: attached('screenshot'),
        snapshot: attached('error-context'),
      };
    });
    writeJson('results.json', { tests, errors: this.errors, projects: this.projects });
  }

  printsToStdio() {
    return true;
  }
}

module.exports = ResultsReporter;
