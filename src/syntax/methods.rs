//! What Playwright's methods do, by name.

/// Playwright's methods that search for elements.
pub fn is_query_method(method: &str) -> bool {
    matches!(method, "locator" | "frameLocator")
        || matches!(
            method.strip_prefix("getBy"),
            Some("Role" | "Text" | "Label" | "Placeholder" | "AltText" | "Title" | "TestId")
        )
}

/// Playwright's methods that derive a locator from another one.
pub fn is_narrowing_method(method: &str) -> bool {
    matches!(
        method,
        "filter"
            | "first"
            | "last"
            | "nth"
            | "and"
            | "or"
            | "contentFrame"
            | "owner"
            | "visible"
            | "describe"
    )
}

/// `locator`, `frameLocator`, `filter` and the `getBy` family.
pub fn makes_locator(method: &str) -> bool {
    method.starts_with("getBy") || matches!(method, "locator" | "frameLocator" | "filter")
}

/// Methods of a page whose first argument is a selector.
pub fn takes_selector(method: &str) -> bool {
    matches!(
        method,
        "click"
            | "dblclick"
            | "tap"
            | "hover"
            | "focus"
            | "check"
            | "uncheck"
            | "setChecked"
            | "fill"
            | "type"
            | "press"
            | "selectOption"
            | "setInputFiles"
            | "dragAndDrop"
            | "dispatchEvent"
            | "textContent"
            | "innerText"
            | "innerHTML"
            | "inputValue"
            | "getAttribute"
            | "isChecked"
            | "isDisabled"
            | "isEditable"
            | "isEnabled"
            | "isHidden"
            | "isVisible"
            | "waitForSelector"
            | "$"
            | "$$"
            | "$eval"
            | "$$eval"
    )
}

/// Whether a method returns without waiting and succeeds when nothing matches.
pub fn allows_no_match(method: &str) -> bool {
    matches!(
        method,
        "isVisible"
            | "isHidden"
            | "count"
            | "all"
            | "allInnerTexts"
            | "allTextContents"
            | "elementHandles"
            | "evaluateAll"
            | "$"
            | "$$"
            | "$$eval"
    )
}

/// The method of a locator that finds what this one does: `locator` for `page.click(selector)`.
pub fn locating_method(method: &str) -> &str {
    if takes_selector(method) { "locator" } else { method }
}
