use super::{Rule, Severity};

pub const RULE: Rule = Rule {
    name: "removed-from-app",
    severity: Severity::Error,
    about: "With `--staged`: the commit removes the app's last occurrence of a text, an id or a test \
        id that this locator depends on. The finding names the app's line, and the new value if the \
        diff shows one. In the example, the commit changes `<button>Place order</button>` to \
        `<button>Buy now</button>`.",
    help: "Update the locator in this commit, or run `tenure heal --write` against the changed app.",
    bad: "await page.getByRole('button', { name: 'Place order' }).click();",
    good: "await page.getByRole('button', { name: 'Buy now' }).click();",
    check: None,
};
