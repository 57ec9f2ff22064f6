use super::{Rule, Severity};

pub const RULE: Rule = Rule {
    name: "removed-from-app",
    severity: Severity::Error,
    about: "With `--staged`: the commit removes a text, an id or a test id that this locator or \
        assertion depends on. It is an error if nothing in the app could still show it, and a warning if \
        the test probably used the copy that goes. The finding names the app's line, and the new value if \
        the diff shows one. In the example, the commit changes `<button>Place order</button>` to \
        `<button>Buy now</button>`.",
    help: "Update the test in this commit. `tenure check --staged --fix` follows a plain rename.",
    bad: "await page.getByRole('button', { name: 'Place order' }).click();",
    good: "await page.getByRole('button', { name: 'Buy now' }).click();",
    check: None,
};
