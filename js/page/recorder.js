// Runs in an isolated world of each document under `tenure capture`, and reports what is done to it.

/* exported startRecorder */

/**
 * @param {(options: object) => { engine: Engine, probe: ReturnType<typeof createProbe> }} load
 * @param {{ binding: string, testIdAttribute: string }} options
 */
function startRecorder(load, { binding, testIdAttribute }) {
  const CONTROLS = `a[href], button, input, select, textarea, summary, label, [contenteditable]:not([contenteditable=false]),
    [role=button], [role=link], [role=tab], [role=option], [role^=menuitem], [role=checkbox], [role=radio], [role=switch]`;
  const NOT_TYPED = ['checkbox', 'radio', 'file', 'button', 'submit', 'reset', 'image', 'hidden'];
  const EDITING_KEY = /^(.|Backspace|Delete|Home|End|ArrowLeft|ArrowRight|Dead|Process|Unidentified)$/u;
  const MIN_DRAG_PIXELS = 8;
  /** A pointer that only passes over an element stays for less. */
  const MIN_HOVER_MS = 20;
  /** The agent's script is sent right after `watchValues`. */
  const SCRIPT_MS = 100;

  /** @type {ReturnType<typeof load> | undefined} Most documents are never acted on, and need no engine. */
  let loaded;
  const tools = () => (loaded ??= load({ context: 0, testIdAttribute }));
  /** Whether a script may have caused the event that is being reported. */
  let mayBeScripted = false;
  const wellFormed = (/** @type {string} */ _, /** @type {unknown} */ it) => (typeof it === 'string' ? it.toWellFormed() : it);
  const send = (/** @type {object} */ event) => Reflect.get(globalThis, binding)(JSON.stringify({ ...event, mayBeScripted }, wellFormed));

  const prefix = Math.random().toString(36).slice(2);
  /** @type {Map<Element, string>} */
  const ids = new Map();

  /** @type {(element: Element) => element is HTMLInputElement} */
  const takesText = (element) =>
    element instanceof HTMLTextAreaElement ||
    (element instanceof HTMLInputElement && !NOT_TYPED.includes(element.type)) ||
    (element instanceof HTMLElement && element.isContentEditable);

  /** @param {Element} element */
  function cssPath(element) {
    const steps = [];
    for (let each = element; each.parentElement; each = each.parentElement) {
      const alike = [...each.parentElement.children].filter((other) => other.localName === each.localName);
      steps.unshift(`${CSS.escape(each.localName)}:nth-of-type(${alike.indexOf(each) + 1})`);
    }
    return steps.join(' > ');
  }

  /** @type {(element: Element, role: string) => string[]} A row's whole name has ids and dates, so one text names it. */
  function inRow(element, role) {
    const row = element.closest('tr, li, [role=row]');
    if (!row?.parentElement) return [];
    const others = [...row.parentElement.children].filter((other) => other !== row);
    const isOwn = (/** @type {string} */ text) => /^\D{3,60}$/.test(text) && !others.some((it) => it.textContent?.includes(text));
    const title = /** @type {HTMLElement} */ (row).innerText?.split(/[\t\n]/).map((it) => it.trim()).find(isOwn);
    const own = role ? `internal:role=${role}` : element.localName;
    return title ? [`${row.localName} >> internal:has-text=${JSON.stringify(title)}i >> ${own}`] : [];
  }

  /** The position of each frame from the top down, among its parent's. */
  function framePath() {
    const path = [];
    for (let view = /** @type {Window} */ (window); view !== view.parent; view = view.parent) {
      const { parent } = view;
      path.unshift(Array.from({ length: parent.length }, (_, index) => parent[index]).indexOf(view));
    }
    return path;
  }

  /** @param {Element} element */
  function describe(element) {
    const { engine } = tools();
    // A label and its field are one control.
    const control = (element instanceof HTMLLabelElement && element.control) || element;
    if (!ids.has(control)) ids.set(control, `${prefix}${ids.size}`);
    const role = engine.role(element);
    const isField = takesText(element) || element.localName === 'select';
    const name = engine.name(element) || (isField ? '' : (/** @type {HTMLElement} */ (element).innerText ?? ''));
    return {
      id: ids.get(control),
      role,
      name: name.length <= 120 ? name.replace(/\s+/g, ' ').trim() : '',
      selectors: [engine.selectorFor(element), ...inRow(element, role), cssPath(element)],
      frames: framePath(),
      purpose: element.matches('[type=password]') ? 'password' : (element.getAttribute('autocomplete') ?? ''),
      viewport: window === window.top ? [innerWidth, innerHeight] : null,
    };
  }

  /** @param {Event} event */
  const innermost = (event) => /** @type {Element} */ (event.composedPath().find((it) => it instanceof Element));

  /** @param {Event} event The control that it is meant for, or else the element itself. */
  function controlOf(event) {
    const path = /** @type {Element[]} */ (event.composedPath().filter((it) => it instanceof Element));
    return path.find((it) => it.matches(CONTROLS)) ?? path[0];
  }

  /** @type {{ element: Element, described: ReturnType<typeof describe> } | undefined} Described once, not at every key. */
  let field;

  /** @param {Element} element Reports the state that it now has. */
  function reportValue(element) {
    if (takesText(element)) {
      if (field?.element !== element) field = { element, described: describe(element) };
      send({ type: 'fill', element: field.described, value: element.value ?? element.innerText });
    } else if (element instanceof HTMLSelectElement) {
      send({ type: 'select', element: describe(element), labels: [...element.selectedOptions].map((it) => it.label) });
    } else if (element instanceof HTMLInputElement && element.type === 'file') {
      send({ type: 'upload', element: describe(element), names: [...(element.files ?? [])].map((it) => it.name) });
    } else if (element instanceof HTMLInputElement && element.getClientRects().length > 0) {
      // A box that is not displayed is ticked through its label, whose click is the step.
      send({ type: 'check', element: describe(element), checked: element.checked });
    }
  }

  /** @type {Map<Element, string>} The fields' values before an agent's script, which may set one and fire no event. */
  let watched = new Map();
  const stateOf = (/** @type {any} */ it) => (it.type === 'radio' || it.type === 'checkbox' ? `${it.checked}` : it.value);

  function reportSilentChanges() {
    const before = watched;
    watched = new Map();
    for (const [element, state] of before) {
      if (stateOf(element) !== state && !element.matches('[type=radio]:not(:checked)')) reportValue(element);
    }
  }

  /** @type {{ element: Element, described: object, x: number, y: number } | undefined} */
  let pressed;
  /** @type {{ element: Element, since: number } | undefined} */
  let pointed;
  /** @type {Element | undefined} Where the pointer last rested without a click. */
  let hovered;

  /** @param {MouseEvent} event */
  function reportClick(event) {
    const element = controlOf(event);
    if (hovered?.isConnected && hovered !== element && hovered !== document.body) send({ type: 'hover', element: describe(hovered) });
    hovered = pointed = field = undefined;
    const described = describe(element);
    const modifiers = ['Alt', 'Control', 'Meta', 'Shift'].filter((key) => event.getModifierState?.(key));
    const offset = element.localName === 'canvas' ? [event.offsetX, event.offsetY] : null;
    send({ type: 'click', element: described, button: [null, 'middle', 'right'][event.button], modifiers, offset });
    return { element, described, x: event.clientX, y: event.clientY };
  }

  /** @param {MouseEvent} event */
  function reportDrag(event) {
    const target = document.elementsFromPoint(event.clientX, event.clientY).find((it) => !pressed?.element.contains(it));
    const isFar = pressed && Math.hypot(event.clientX - pressed.x, event.clientY - pressed.y) > MIN_DRAG_PIXELS;
    const isSelecting = pressed && (takesText(pressed.element) || pressed.element.contains(innermost(event))) && event.type !== 'drop';
    if (isFar && target && !isSelecting) send({ type: 'drag', from: pressed?.described, to: describe(target) });
    pressed = undefined;
  }

  /** @type {Record<string, (event: any) => void>} */
  const listeners = {
    // A menu may open, and its button go, before the click.
    pointerdown: (event) => event.isTrusted && (pressed = reportClick(event)),
    pointerup: (event) => event.isTrusted && reportDrag(event),
    drop: reportDrag,
    pointermove(event) {
      if (pointed && !pressed && event.timeStamp - pointed.since > MIN_HOVER_MS && controlOf(event) !== pointed.element) {
        hovered = pointed.element;
      }
      if (controlOf(event) !== pointed?.element) pointed = { element: controlOf(event), since: event.timeStamp };
    },
    click(event) {
      if (event.isTrusted) return;
      if (!innermost(event).matches('[type=file]')) return reportClick(event);
      mayBeScripted = false;
      send({ type: 'chooserOpened' });
    },
    dblclick: () => send({ type: 'doubleClick' }),
    input(event) {
      if (/^insert(LineBreak|Paragraph)/.test(event.inputType)) send({ type: 'lineBreak' });
      reportValue(innermost(event));
    },
    // Leaving a field fires a trusted one, for what is already reported.
    change: (event) => event.isTrusted || reportValue(innermost(event)),
    keydown(event) {
      const element = innermost(event);
      const isEditing = takesText(element) && EDITING_KEY.test(event.key) && !((event.ctrlKey || event.metaKey) && /^[^acvxyz]$/i.test(event.key));
      if (isEditing || /^(Alt|Control|Meta|Shift|CapsLock|AltGraph)$/.test(event.key)) return;
      const held = ['Control', 'Meta', 'Alt', ...(event.key.length > 1 ? ['Shift'] : [])].filter((key) => event.getModifierState(key));
      const key = [...held, event.key === ' ' ? 'Space' : event.key].join('+');
      const described = field?.element === element ? field.described : element === document.body ? null : describe(element);
      send({ type: 'key', element: described, key });
    },
  };

  for (const [type, listener] of Object.entries(listeners)) {
    const onEvent = (/** @type {Event} */ event) => {
      // A script that fires events has not changed a value in silence.
      if (type === 'input' || type === 'change') watched.delete(innermost(event));
      if (type === 'click' || type === 'pointerdown' || type === 'keydown') reportSilentChanges();
      // A script's click on a checkbox fires a trusted `input`.
      mayBeScripted = event.isTrusted ? type === 'input' && !takesText(innermost(event)) : !type.startsWith('pointer');
      // This world cannot see the page's stack frames, but tenure gets all of them with a console message.
      if (mayBeScripted) console.debug(binding);
      if (innermost(event)) listener(event);
      mayBeScripted = false;
    };
    addEventListener(type, onEvent, { capture: true, passive: true });
  }

  return {
    watchValues() {
      reportSilentChanges();
      const fields = tools().engine.queryAll('input:not([type=hidden]), textarea, select');
      watched = new Map(fields.map((it) => [it, stateOf(it)]));
      setTimeout(reportSilentChanges, SCRIPT_MS);
    },
    flush: reportSilentChanges,
    snapshot: () => tools().probe.callAsJson('snapshot', []),
  };
}
