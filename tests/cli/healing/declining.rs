//! Real bugs, each beside something that would turn its test green, and the cause that is given.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Case, about, quick_project, record_tagged, redesign, report, suite};
use crate::support::{Reply, Site, assert_has};

const GONE: &str = "element gone";

/// Each with its cause.
const WITHOUT_A_BASELINE: [(Case, &str); 8] = [
    (
        Case {
            name: "empty cart",
            old: "<h2>Shop</h2><h3 class=name>Blue mug</h3><h2>Basket</h2><ul id=cart><li class=line>Blue mug</ul>",
            new: "<h2>Shop</h2><h3 class=name>Blue mug</h3><h2>Basket</h2>",
            test: "await expect(page.locator('#cart').getByText('Blue mug')).toBeVisible();",
        },
        "changed expectation",
    ),
    (
        Case {
            name: "harmless to destructive",
            old: "<a href=# class=account-action>Details</a>",
            new: "<button class=account-action onclick=hit('wrong')>Delete account</button>",
            test: "await page.locator('a.account-action').click();",
        },
        GONE,
    ),
    (
        Case {
            name: "avoided",
            old: "",
            new: "<button id=goLive onclick=hit('wrong')>Go live</button>",
            test: "await page.locator('#go-live').click();",
        },
        GONE,
    ),
    (
        Case {
            name: "two alike",
            old: "",
            new: "<p><button>Add</button><p><button>Add</button>",
            test: "await page.getByRole('button', { name: 'Add' }).click();",
        },
        "ambiguous",
    ),
    (
        Case {
            name: "hidden",
            old: "",
            new: "<button>More</button><ul hidden><li><button>Rename</button></ul>",
            test: "await page.getByRole('button', { name: 'Rename' }).click();",
        },
        "probably behind a closed menu",
    ),
    (
        Case {
            name: "late text",
            old: "",
            new: "<script>setTimeout(() => say('Ready'), 2500)</script>",
            test: "await expect(page.getByText('Ready')).toBeVisible();",
        },
        "timing",
    ),
    (
        Case {
            name: "failed request",
            old: "",
            new: "<script>fetch('/orders')</script>",
            test: "await page.click('#first-order');",
        },
        "network or session",
    ),
    (
        Case {
            name: "disabled",
            old: "",
            new: "<button disabled>Go</button>",
            test: "await page.click('button');",
        },
        "not a locator failure",
    ),
];

const WITH_A_BASELINE: [(Case, &str); 2] = [
    (
        Case {
            name: "billing",
            old: "<div id=billing><h2>Billing</h2><button class=edit>Edit</button></div><div id=shipping><h2>Shipping</h2><button class=edit>Edit</button></div>",
            new: "<div id=shipping><h2>Shipping</h2><button class=edit onclick=hit('wrong')>Edit</button></div>",
            test: "await page.click('#billing .edit');",
        },
        GONE,
    ),
    (
        Case {
            name: "asserted text",
            old: "<h1 id=greeting>Welcome back</h1>",
            new: "<h1 id=greeting>Hello again</h1>",
            test: "await expect(page.getByRole('heading', { name: 'Welcome back' })).toBeVisible();",
        },
        "changed expectation",
    ),
];

#[test]
fn a_look_alike_is_never_used_and_every_failure_gets_its_cause() {
    let recorded = WITH_A_BASELINE.map(|(case, cause)| (case.tagged(), cause));
    let (cases, causes): (Vec<Case>, Vec<&str>) =
        recorded.into_iter().chain(WITHOUT_A_BASELINE).unzip();
    let (site, project) = suite(&cases);
    site.route("/orders", |_| Reply { status: 503, ..Reply::page("") });
    project.write("tenure.toml", "[anchors]\navoid = ['Go live']");
    record_tagged(&project);
    redesign(&site, &cases);
    let before = project.test();
    let report = report(&project, &["heal", "--write"], 1);
    assert_eq!(report["repairs"], json!([]));
    for (index, (case, cause)) in cases.iter().zip(causes).enumerate() {
        let left = about(&report, "leftovers", case.name);
        let places: Vec<_> =
            left.iter().map(|each| [&each["cause"], &each["file"], &each["line"]]).collect();
        let expected = json!([[cause, "tests/flow.spec.ts", index + 2]]);
        assert_eq!(json!(places), expected, "{}: {left:#?}", case.name);
    }
    let avoided = about(&report, "leftovers", "avoided")[0];
    assert_has(avoided["detail"].as_str().unwrap(), "never to be touched");
    assert_eq!(report["tests"]["failed"], cases.len());
    assert_eq!((project.test(), site.received()), (before, Vec::new()));
}

#[test]
fn in_a_redesign_only_a_page_that_may_yet_change_is_waited_for() {
    let site = Site::new(
        "<a href=#>One</a><a href=#>Two</a><a href=#>Three</a><a href=#>Four</a><a href=#>Five</a>",
    );
    site.page("/idle", "<p>Nothing here");
    site.page(
        "/ticking",
        "<script>setInterval(() => (document.body.innerHTML = '<button>Refund</button>'), 6000)</script>",
    );
    let project = quick_project(&site);
    // With no timeout, a wait for the element that is gone would never end.
    project.configure("workers: 1, timeout: 0", "");
    let click = |name| format!("await page.getByRole('button', {{ name: '{name}' }}).click(");
    let renamed =
        ["One", "Two", "Three", "Four", "Five"].map(|name| click(name) + "{ timeout: 1000 });");
    project.write(
        "tests/flow.spec.ts",
        format!(
            "import {{ test }} from '@playwright/test';
test('renamed', async ({{ page }}) => {{ await page.goto('/'); {} }});
test('slow', async ({{ page }}) => {{ await page.goto('/ticking'); {1}); }});
test('gone', async ({{ page }}) => {{ await page.goto('/idle'); {1}); }});",
            renamed.join("\n"),
            click("Refund"),
        ),
    );
    let run = project.tenure(&["heal", "--format", "json"]);
    let healed: Value =
        serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.text));
    assert_eq!(about(&healed, "repairs", "renamed").len(), 5, "{healed:#}");
    assert_eq!(about(&healed, "leftovers", "gone")[0]["cause"], "element gone");
    assert!(about(&healed, "leftovers", "slow").is_empty(), "{healed:#}");
    assert_progress_never_repeats(&run.exits(1));
}

/// Each run of Playwright counts from the start.
fn assert_progress_never_repeats(text: &str) {
    let progress = regex::Regex::new(r"\d+ of \d+ tests done").unwrap();
    assert!(progress.is_match(text), "{text}");
    for run in regex::Regex::new("(?m)^(Running|Proving) ").unwrap().split(text) {
        let mut seen = BTreeSet::new();
        assert!(progress.find_iter(run).all(|line| seen.insert(line.as_str())), "{text}");
    }
}
