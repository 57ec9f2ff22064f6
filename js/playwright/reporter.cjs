// Writes how a proof went to the scratch folder that this file was copied into.

const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

/** @typedef {import('@playwright/test/reporter').TestStep} TestStep */

/** @implements {Reporter} */
class ProofReporter {
  /** @typedef {import('@playwright/test/reporter').Reporter} Reporter */

  /** @type {object[]} */
  tests = [];
  /** @type {string[]} */
  errors = [];

  /** @type {NonNullable<Reporter['onError']>} */
  onError(error) {
    this.errors.push(error.message ?? String(error.value));
  }

  /** @type {NonNullable<Reporter['onTestEnd']>} */
  onTestEnd(test, result) {
    const failed = result.steps.find((step) => step.category === 'test.step' && step.error);
    const attachment = (/** @type {string} */ name) =>
      result.attachments.find((each) => each.name === name)?.path;
    this.tests.push({
      file: test.location.file,
      title: test.title,
      passed: result.status === 'passed',
      step: failed?.title,
      line: result.error?.location?.line,
      error: result.errors.map((error) => error.message).join('\n'),
      screenshot: attachment('screenshot'),
      snapshot: attachment('error-context'),
    });
  }

  onEnd() {
    writeFileSync(join(__dirname, 'proof.json'), JSON.stringify(this));
  }
}

module.exports = ProofReporter;
