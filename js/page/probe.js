// Runs in an isolated world of each document. It observes and relays; decisions are made in Rust.

/* exported createProbe */

/**
 * @typedef {object} SnapshotNode
 * @property {number} depth
 * @property {string} role
 * @property {string} name
 * @property {string} [tag]
 * @property {Record<string, string>} [attributes]
 * @property {string[]} [labels]
 * @property {boolean} [block]
 * @property {boolean} [unseen]
 * @property {number[]} [bounds]
 * @property {{ context: number, element: number }} [handle]
 */

/**
 * @param {Engine} engine
 * @param {{ context: number, testIdAttribute: string }} options
 */
function createProbe(engine, { context, testIdAttribute }) {
  const SKIPPED = new Set(['script', 'style', 'template', 'noscript', 'head']);
  const OPAQUE = new Set(['textarea', 'iframe', 'frame']);
  const ATTRIBUTES = new Set([
    ...['id', 'class', 'name', 'type', 'href', 'src', 'title', 'alt', 'placeholder', 'action'],
    ...['autocomplete', 'contenteditable', 'aria-label', 'aria-live', 'aria-busy', 'aria-invalid'],
    ...['aria-expanded', 'aria-haspopup', 'aria-selected', 'aria-current', 'aria-controls', 'aria-owns'],
    ...['for', 'method', 'formaction', 'maxlength'],
    ...testIdAttribute.split(','),
  ]);
  // Any other field's value is what somebody typed.
  const FIXED_VALUE = 'button, option, [type=submit], [type=button], [type=radio], [type=checkbox]';

  /** @type {Element[]} */
  const elements = [];
  /** @type {Map<Element, number>} */
  const numbers = new Map();

  /** @param {Element} element */
  function numberOf(element) {
    if (!numbers.has(element)) numbers.set(element, elements.push(element) - 1);
    return /** @type {number} */ (numbers.get(element));
  }

  /** @type {{ numbers?: number[] } | undefined} */
  let pick;

  /** Keeps a person's next click from the page, and notes its element. */
  function startPick() {
    /** @type {{ numbers?: number[] }} */
    const started = {};
    const listening = new AbortController();
    const cursor = document.documentElement.animate({ cursor: 'crosshair' }, { fill: 'forwards' });
    const intercept = (/** @type {Event} */ event) => {
      event.preventDefault();
      event.stopImmediatePropagation();
      if (event.type === 'click') started.numbers = [numberOf(/** @type {Element} */ (event.composedPath()[0]))];
      else if (event instanceof KeyboardEvent && event.key === 'Escape') started.numbers = [];
      else return;
      listening.abort();
      cursor.cancel();
    };
    for (const type of ['pointerdown', 'pointerup', 'mousedown', 'mouseup', 'click', 'keydown']) {
      addEventListener(type, intercept, { capture: true, signal: listening.signal });
    }
    return started;
  }

  /** @param {Element} element Whether a modal dialog or its backdrop keeps a user from it. */
  function isBehindDialog(element) {
    const modals = [...document.querySelectorAll(':modal')];
    if (element.closest('[inert]') || (modals.length > 0 && !modals.some((it) => it.contains(element)))) return true;
    const box = element.getBoundingClientRect();
    const clamp = (/** @type {number} */ at, /** @type {number} */ size) => Math.min(Math.max(at, 1), size - 2);
    const stack = document.elementsFromPoint(clamp(box.x + box.width / 2, innerWidth), clamp(box.y + box.height / 2, innerHeight));
    const own = stack.findIndex((it) => it.contains(element) || element.contains(it));
    return stack.slice(0, own < 0 ? undefined : own).some((it) => {
      const { width, height } = it.getBoundingClientRect();
      const isBackdrop = width > 0.9 * innerWidth && height > 0.9 * innerHeight && getComputedStyle(it).position === 'fixed';
      return isBackdrop || it.matches('[aria-modal=true]') || getComputedStyle(it, '::before').position === 'fixed';
    });
  }

  /** @param {Element} element Its children as they are rendered, through shadow roots and slots. */
  function renderedChildren(element) {
    if (element.shadowRoot) return [...element.shadowRoot.childNodes];
    if (element instanceof HTMLSlotElement && element.assignedNodes().length) {
      return element.assignedNodes();
    }
    if (element instanceof HTMLDetailsElement && !element.open) {
      return [...element.children].filter((child) => child.localName === 'summary');
    }
    /** @type {Node[]} */
    const children = [];
    if (OPAQUE.has(element.localName)) return children;
    // Several times quicker than spreading `childNodes`.
    for (let child = element.firstChild; child; child = child.nextSibling) children.push(child);
    return children;
  }

  /**
   * @param {Element} element
   * @param {number} depth
   * @param {CSSStyleDeclaration} style
   * @param {{ x: number, y: number }} scroll
   * @returns {SnapshotNode}
   */
  function describe(element, depth, style, scroll) {
    const hidden = style.visibility !== 'visible';
    const role = element.matches('iframe, frame') ? 'iframe' : engine.role(element);
    const isNamed = role || element.matches('[aria-label], [title], summary');
    /** @type {Record<string, string>} */
    const attributes = {};
    // A form's fields shadow its properties, and one may well be named "attributes" or "labels".
    for (const name of element.getAttributeNames()) {
      const value = element.getAttribute(name);
      const isKept = ATTRIBUTES.has(name) || name.startsWith('data-');
      if (value && (isKept || (name === 'value' && element.matches(FIXED_VALUE)))) {
        attributes[name] = value.slice(0, 300);
      }
    }
    // The outermost element that a script has made clickable.
    const parent = style.cursor === 'pointer' && element.parentElement;
    if (element.hasAttribute('onclick') || (parent && getComputedStyle(parent).cursor !== 'pointer')) {
      attributes.onclick = 'yes';
    }
    const { labels } = /** @type {HTMLInputElement} */ (element);
    const box = element.getBoundingClientRect();
    return {
      depth,
      role: hidden ? '' : role,
      name: isNamed && !hidden ? engine.name(element) : '',
      tag: element.localName,
      attributes,
      labels: labels instanceof NodeList ? [...labels].map((label) => engine.text(label)) : undefined,
      block: !['inline', 'contents'].includes(style.display) || element.localName === 'br',
      unseen: hidden || (style.display !== 'contents' && (box.width <= 1 || box.height <= 1)),
      // `| 0` keeps each a 32-bit integer, however far off the screen the element is put.
      bounds: [box.x + scroll.x, box.y + scroll.y, box.width, box.height].map((n) => Math.round(n) | 0),
      handle: { context, element: numberOf(element) },
    };
  }

  /** @param {Set<Element>} [revealed] Elements to include even if they are not displayed. */
  function snapshot(revealed) {
    /** @type {SnapshotNode[]} */
    const nodes = [];
    const scroll = { x: scrollX, y: scrollY };
    /** @type {[Node, number, boolean][]} */
    const pending = document.body ? [[document.body, 0, true]] : [];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const [node, depth, shown] = next;
      if (node instanceof Text && shown) {
        const name = node.data.replace(/\s+/g, ' ');
        const last = nodes.at(-1);
        // Frameworks split one sentence into several text nodes.
        if (last?.role === 'text' && last.depth === depth) last.name += name;
        else nodes.push({ depth, role: 'text', name });
      } else if (node instanceof Element && !SKIPPED.has(node.localName)) {
        const style = getComputedStyle(node);
        if (style.display === 'none' && !revealed?.has(node)) continue;
        nodes.push(describe(node, depth, style, scroll));
        for (const child of renderedChildren(node).reverse()) {
          pending.push([child, depth + 1, style.visibility === 'visible']);
        }
      }
    }
    return nodes;
  }

  /** @param {string} selector */
  function query(selector) {
    return engine.queryAll(selector).map(numberOf);
  }

  /** @param {Element} element The centre of its first box that is on the screen. */
  function centre(element) {
    for (const box of element.getClientRects()) {
      const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
      const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
      if (right > left && bottom > top) return { x: (left + right) / 2, y: (top + bottom) / 2 };
    }
    return undefined;
  }

  /** @param {Element} element Where Playwright counts a click's position from. */
  function corner(element) {
    const { left, top } = element.getBoundingClientRect();
    return { x: left + element.clientLeft, y: top + element.clientTop };
  }

  function focused() {
    let element = document.activeElement;
    while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element && element !== document.body ? numberOf(element) : null;
  }

  /** @param {string[]} selectors One that is not valid finds nothing. */
  const queryEach = (selectors) =>
    engine.cached(() =>
      selectors.map((selector) => {
        try {
          return query(selector);
        } catch {
          return [];
        }
      }),
    );

  /** @param {Storage} storage */
  const entries = (storage) => JSON.stringify(Object.entries(storage).sort());

  return {
    /**
     * Calls another method and returns its result as JSON, which is far quicker to carry than an
     * object. Half a surrogate pair, as cutting a text can leave, is not valid there.
     * @param {string} method
     * @param {unknown[]} values
     */
    async callAsJson(method, values) {
      const result = await Reflect.get(this, method)(...values);
      const json = JSON.stringify(result ?? null);
      return json.replace(/(\\\\)|\\ud[89a-f]../g, (_, backslash) => backslash ?? '\ufffd');
    },

    query,
    focused,

    pickedElement() {
      pick ??= startPick();
      const { numbers } = pick;
      if (numbers) pick = undefined;
      return numbers;
    },
    // A styled upload field hides the real one.
    snapshot: () => engine.cached(() => snapshot(new Set(engine.queryAll('input[type=file]')))),

    /**
     * The page, with what a selector finds on it, displayed or not.
     * @param {string | null} selector Null for the page alone.
     */
    snapshotWithMatches: (selector) =>
      engine.cached(() => {
        const found = selector ? engine.queryAll(selector) : [];
        if (selector && !found.length) return null;
        const revealed = new Set();
        for (let each of /** @type {(Element | null)[]} */ (found)) {
          for (; each; each = each.parentElement) revealed.add(each);
        }
        return { url: location.href, nodes: snapshot(revealed), found: found.map(numberOf) };
      }),

    queryEach,
    // Its numbers are compared only with each other, so it needs no earlier snapshot.
    queryTogether: queryEach,

    /** @param {number} number */
    element: (number) => elements[number],

    /** @param {number} number */
    inspect(number) {
      const element = elements[number];
      const field = /** @type {HTMLInputElement} */ (engine.control(element));
      return {
        visible: engine.hasState(element, 'visible'),
        enabled: engine.hasState(element, 'enabled'),
        checked: engine.hasState(element, 'checked') || (engine.hasState(element, 'unchecked') ? false : null),
        text: engine.text(element),
        value: typeof field.value === 'string' ? field.value : null,
        ignoresPointer: getComputedStyle(element).pointerEvents === 'none',
        isBehindDialog: isBehindDialog(element),
        isPassword: field.type === 'password' || /-password/.test(field.autocomplete ?? ''),
        isSearch: field.form?.method === 'get' && field.type !== 'password',
      };
    },

    /**
     * Scrolls an element into view and finds where a pointer would reach it.
     * @param {number} number
     * @param {boolean} mustBeEnabled
     * @param {ScrollLogicalPosition} block
     * @param {[number, number] | null} position From its corner. Null for its centre.
     */
    async pointerPosition(number, mustBeEnabled, block, position) {
      const element = elements[number];
      element.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
      const states = ['stable', 'visible', ...(mustBeEnabled ? ['enabled'] : [])];
      const obstacle = await engine.missingState(element, states);
      if (obstacle) return { obstacle };
      const { x, y } = corner(element);
      const point = position ? { x: x + position[0], y: y + position[1] } : centre(element);
      if (!point) return { obstacle: 'it is outside the window' };
      return { ...point, obstacle: engine.obstruction(element, point) };
    },

    /**
     * The element at a point of the window, and where in it that point is.
     * @param {number} x
     * @param {number} y
     */
    elementAt(x, y) {
      let element = document.elementFromPoint(x, y);
      for (let inner; (inner = element?.shadowRoot?.elementFromPoint(x, y)) && inner !== element; ) {
        element = inner;
      }
      return element && [numberOf(element), [x - corner(element).x, y - corner(element).y]];
    },

    /**
     * Takes a point inside a frame to the document that holds the frame.
     * @param {number} number
     * @param {{ x: number, y: number }} inner
     */
    toParentPoint(number, inner) {
      const frame = /** @type {HTMLElement} */ (elements[number]);
      const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
      const scale = box.width / frame.offsetWidth;
      const point = {
        x: box.left + scale * (frame.clientLeft + parseFloat(style.paddingLeft) + inner.x),
        y: box.top + scale * (frame.clientTop + parseFloat(style.paddingTop) + inner.y),
      };
      return { ...point, obstacle: engine.obstruction(frame, point) };
    },

    /**
     * @param {number} number
     * @param {string} value
     */
    async fill(number, value) {
      const obstacle = await engine.missingState(elements[number], ['visible', 'enabled', 'editable']);
      return obstacle ? { obstacle } : { needsInput: engine.fill(elements[number], value) };
    },

    /**
     * @param {number} number
     * @param {object[]} choices
     */
    async select(number, choices) {
      const element = elements[number];
      const obstacle = await engine.missingState(element, ['visible', 'enabled']);
      if (obstacle) return { obstacle };
      // Read first, since the page may answer a choice by resetting the list.
      const list = /** @type {HTMLSelectElement} */ (engine.control(element));
      const options = [...(list.options ?? [])].map(({ label, value }) => ({ label, value }));
      const values = engine.select(element, choices);
      if (values) {
        const isNamed = (/** @type {{ label: string }} */ option) => choices.flatMap(Object.values).includes(option.label);
        const chosen = values.map((value) => options.filter((option) => option.value === value));
        return { options, selected: chosen.flatMap((alike) => alike.find(isNamed) ?? alike.slice(0, 1)) };
      }
      const labels = options.map((option) => JSON.stringify(option.label));
      const listed = labels.length > 8 ? [...labels.slice(0, 8), '…'] : labels;
      return { obstacle: `it has no such option${listed.length > 0 ? ` among ${listed.join(', ')}` : ''}` };
    },

    /** @param {number} number The nearest element around it that is visible. */
    visibleAncestor(number) {
      let element = elements[number].parentElement;
      while (element && !engine.hasState(element, 'visible')) element = element.parentElement;
      return element && element !== document.body ? numberOf(element) : null;
    },

    /** @param {number} number */
    focus: (number) => engine.focus(elements[number]),

    title: () => document.title,

    today() {
      const now = new Date();
      const minute = now.getHours() * 60 + now.getMinutes();
      return { month: now.getMonth() + 1, day: now.getDate(), minute };
    },

    storage() {
      try {
        return entries(localStorage) + entries(sessionStorage);
      } catch {
        return '';
      }
    },

    /** @param {string[]} values Blanks them on the page, before a screenshot is taken. */
    redact(values) {
      const hide = (/** @type {string} */ text) =>
        values.reduce((clean, value) => clean.replaceAll(value, '***'), text);
      snapshot();
      for (const element of elements) {
        for (const child of renderedChildren(element)) {
          if (child instanceof Text) child.data = hide(child.data);
        }
        const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
        if (isField && hide(element.value) !== element.value) element.value = hide(element.value);
      }
    },
  };
}
