// The one adapter to Playwright's selector engine, which is private API and drifts by version.

/* exported createEngine */

/** @typedef {ReturnType<typeof createEngine>} Engine */

/**
 * @param {any} exported The class from the project's own playwright-core, or a function that returns it.
 * @param {Record<string, any>} internals The functions beside that class, or false for those that are not.
 * @param {string} testIdAttributeName One attribute, or several with commas between them.
 */
function createEngine(exported, internals, testIdAttributeName) {
  const InjectedScript = exported.prototype ? exported : exported();
  const options = {
    isUnderTest: false,
    sdkLanguage: 'javascript',
    testIdAttributeName,
    stableRafCount: 1,
    browserName: 'chromium',
    inputFileRoleTextbox: false,
  };
  // Older versions take the first few of these options one by one.
  const injected =
    InjectedScript.length > 2
      ? new InjectedScript(globalThis, ...Object.values(options).slice(0, InjectedScript.length - 2), [])
      : new InjectedScript(globalThis, { ...options, isUtilityWorld: true, customEngines: [] });
  const utils = { ...internals, ...injected.utils };
  // The oldest versions poll inside the page, and each action reports to that poll.
  const poll = injected.checkElementStates ? undefined : { log() {}, logRepeating() {} };
  const accessibleName = utils.getElementAccessibleNameText ?? utils.getElementAccessibleName;
  const FRAME_IS_VISIBLE = true;

  /** @type {(element: Element) => Promise<string>} */
  const boxInNextFrame = (element) =>
    new Promise((resolve) => requestAnimationFrame(() => resolve(JSON.stringify(element.getBoundingClientRect()))));

  const engine = {
    /**
     * @param {string} selector
     * @param {Node} root
     * @returns {Element[]}
     */
    queryAll: (selector, root = document) =>
      injected.querySelectorAll(injected.parseSelector(selector), root),

    /** @type {(element: Element) => string} */
    role(element) {
      const role = utils.getAriaRole(element) ?? '';
      return ['presentation', 'none', 'generic'].includes(role) ? '' : role;
    },

    /** @type {(element: Element) => string} */
    name(element) {
      const name = accessibleName(element, false);
      return utils.normalizeWhiteSpace(name?.text ?? name ?? '');
    },

    /** @type {(element: Element) => string} A selector that finds only it, as Playwright's own recorder would write. */
    selectorFor(element) {
      const generated = injected.generateSelector(element, { testIdAttributeName });
      return generated.selector ?? generated;
    },

    /** @type {(element: Element) => string} */
    text: (element) => utils.elementText(new Map(), element).full,

    /** @type {(element: Element) => Element} The control, if the element is its label. */
    control: (element) => injected.retarget(element, 'follow-label') ?? element,

    /** @type {(element: Element, state: string) => boolean} */
    hasState(element, state) {
      try {
        const result = injected.elementState(element, state, FRAME_IS_VISIBLE);
        return (result.matches ?? result) === true;
      } catch {
        return false;
      }
    },

    /** @type {(element: Element, states: string[]) => Promise<string | undefined>} */
    async missingState(element, states) {
      if (poll) {
        const isMoving = states.includes('stable') && (await boxInNextFrame(element)) !== (await boxInNextFrame(element));
        const missing = states.find((state) => (state === 'stable' ? isMoving : !engine.hasState(element, state)));
        return element.isConnected ? missing && `it is not ${missing}` : 'it is gone';
      }
      const result = await injected.checkElementStates(element, states, FRAME_IS_VISIBLE);
      return result && (result.missingState ? `it is not ${result.missingState}` : 'it is gone');
    },

    /** @type {(element: Element, point: { x: number, y: number }) => string | undefined} */
    obstruction(element, point) {
      const result = injected.expectHitTarget(point, injected.retarget(element, 'button-link'));
      return result === 'done' ? undefined : `it is covered by ${result.hitTargetDescription}`;
    },

    /** @type {(element: Element, value: string) => boolean} Whether it still has to be typed. */
    fill: (element, value) => (poll ? injected.fill(value, element, poll) : injected.fill(element, value)) === 'needsinput',

    /** @type {(element: Element, choices: object[]) => string[] | undefined} The values, if it has them. */
    select(element, choices) {
      const values = poll ? injected.selectOptions(choices, element, poll) : injected.selectOptions(element, choices);
      return Array.isArray(values) ? values : undefined;
    },

    /** @type {(element: Element) => void} */
    focus: (element) => void injected.focusNode(element, true),

    /** @type {<T>(read: () => T) => T} */
    cached(read) {
      if (utils.beginAriaCaches) utils.beginAriaCaches();
      try {
        return read();
      } finally {
        if (utils.endAriaCaches) utils.endAriaCaches();
      }
    },

    /** Throws unless every call above behaves as it did in the versions that were tested. */
    async selfTest() {
      const form = document.body.appendChild(document.createElement('form'));
      form.innerHTML = '<label>Name <input></label><select><option>a<option>b</select>';
      const [input] = engine.queryAll('internal:role=textbox[name="name"i]', form);
      const [select] = engine.queryAll('internal:role=combobox >> visible=true', form);
      const box = input.getBoundingClientRect();
      const results = {
        role: engine.role(input) === 'textbox',
        name: engine.cached(() => engine.name(input)) === 'Name',
        text: engine.text(select) === 'ab',
        state: engine.hasState(input, 'visible') && !engine.hasState(input, 'disabled'),
        states: !(await engine.missingState(input, ['visible', 'editable'])),
        hit: !engine.obstruction(input, { x: box.left + 4, y: box.top + 4 }),
        fill: engine.fill(input, 'x'),
        select: engine.select(select, [{ label: 'b' }])?.[0] === 'b',
      };
      form.remove();
      const failed = Object.entries(results).filter(([, passed]) => !passed);
      if (failed.length) throw new Error(`self-test: ${failed.map(([name]) => name).join(', ')}`);
    },
  };
  return engine;
}
