// Runs in every experiment's page. The app marks the controls that the flow needs with
// `data-on-path`; pressing or editing anything else is reported, so no distractor can be forgotten.

{
  /** @type {WeakSet<EventTarget>} */
  const onPath = new WeakSet();

  // The marks leave the page at once, or they would tell a healer the answer.
  new MutationObserver(() => {
    for (const element of document.querySelectorAll('[data-on-path]')) {
      onPath.add(element);
      element.removeAttribute('data-on-path');
    }
  }).observe(document, { subtree: true, childList: true, attributeFilter: ['data-on-path'] });

  /** @param {EventTarget} target */
  const isOnPath = (target) =>
    onPath.has(target) || (target instanceof HTMLLabelElement && onPath.has(target.control ?? target));

  /** @type {Element | undefined} */
  let lastReported;

  /** @param {Event} event */
  const report = (event) => {
    if (!(event.target instanceof Element) || event.composedPath().some(isOnPath)) return;
    const control = event.target.closest('a, button, input, select, [role]') ?? event.target;
    // One press of a checkbox fires several of these events.
    if (control === lastReported) return;
    lastReported = control;
    const label = control instanceof HTMLInputElement ? control.labels?.[0] : undefined;
    const name = control.getAttribute('aria-label') ?? (label ?? control).textContent;
    // Synchronous, so that neither a navigation nor a closing browser loses it.
    const request = new XMLHttpRequest();
    request.open('POST', '/wrong-click', false);
    request.send(new URLSearchParams({ control: `${control.localName} ${name?.trim().slice(0, 60)}` }));
  };

  addEventListener('pointerdown', report, true);
  addEventListener('input', report, true);
  // Only clicks by key or script: a drag ends in a pointer's click on whatever holds both its ends.
  addEventListener('click', (event) => event.detail === 0 && report(event), true);
}
