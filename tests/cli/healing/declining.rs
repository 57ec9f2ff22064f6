//! Real bugs, each beside something that would turn its test green, and the cause that is given.

use super::{Case, about, quick_project, redesign, report, suite};
use crate::support::{Reply, Site};

const GONE: &str = "element gone";

const LOOK_ALIKES: [(Case, &str); 14] = [
    (
        Case {
            name: "no results",
            old: "<div class=results><p class=result>Mug</div>",
            new: "<div class=results>No matches</div>",
            test: "await expect(page.locator('.result')).toBeVisible();",
        },
        GONE,
    ),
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
            name: "other status",
            old: "<p id=order data-status=shipped>Order</p>",
            new: "<p id=order data-status=cancelled>Order</p>",
            test: "await expect(page.locator('#order[data-status=shipped]')).toBeVisible();",
        },
        GONE,
    ),
    (
        Case {
            name: "link to the page",
            old: "<main id=dashboard>Figures</main>",
            new: "<nav><a href=/dashboard>Dashboard</a></nav>",
            test: "await expect(page.locator('#dashboard')).toBeVisible();",
        },
        GONE,
    ),
    (
        Case {
            name: "left and right",
            old: "<button>Move left</button>",
            new: "<button onclick=hit('wrong')>Move right</button>",
            test: "await page.getByRole('button', { name: 'Move left' }).click();",
        },
        GONE,
    ),
    (
        Case {
            name: "clear",
            old: "<form onsubmit='return false'><button id=send onclick=hit('wrong')>Send</button><button id=clear type=button>Clear</button></form>",
            new: "<form onsubmit='return false'><button id=send onclick=hit('wrong')>Send</button></form>",
            test: "await page.click('#clear');",
        },
        GONE,
    ),
    (
        Case {
            name: "sign in",
            old: "<span></span><button>Sign in</button>",
            new: "<span></span><span></span><button onclick=hit('wrong')><svg width=9 height=9></svg></button>",
            test: "await page.getByRole('button', { name: 'Sign in' }).click();",
        },
        GONE,
    ),
    (
        Case {
            name: "promotion in the place of the cart button",
            old: "<div class=buy><button id=add-to-cart class=btn>Add to cart</button></div>",
            new: "<div class=buy><button class=btn onclick=hit('wrong')>Add gift wrap to cart</button></div>",
            test: "await page.locator('#add-to-cart').click();",
        },
        GONE,
    ),
    (
        Case {
            name: "street",
            old: "<label>Street <input id=addr-1></label><label>City <input id=addr_1></label>",
            new: "<label>City <input id=addr_1 oninput=hit('wrong')></label>",
            test: "await page.fill('#addr-1', 'x');",
        },
        GONE,
    ),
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
            name: "harmless to destructive",
            old: "<a href=# class=account-action>Details</a>",
            new: "<button class=account-action onclick=hit('wrong')>Delete account</button>",
            test: "await page.locator('a.account-action').click();",
        },
        GONE,
    ),
    (
        Case {
            name: "success turned error",
            old: "<p role=status class='alert alert-success'>Finished</p>",
            new: "<p role=status class='alert alert-danger'>Finished</p>",
            test: "await expect(page.locator('.alert.alert-success')).toBeVisible();",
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
    (
        Case {
            name: "dialog never opens",
            old: "<dialog open><button>Discard draft</button></dialog>",
            new: "<button onclick=hit('wrong')>Discard draft</button>",
            test: "await page.getByRole('dialog').getByRole('button', { name: 'Discard draft' }).click();",
        },
        GONE,
    ),
];

fn declines(with_baseline: bool) {
    let (cases, causes): (Vec<Case>, Vec<&str>) = LOOK_ALIKES.into_iter().unzip();
    let (site, project) = suite(&cases);
    if with_baseline {
        project.tenure(&["record"]).exits(0);
    }
    redesign(&site, &cases);
    let before = project.test();
    let report = report(&project, &["heal", "--write"], 1);
    assert_eq!(report["repairs"], serde_json::json!([]));
    for (index, (case, cause)) in cases.iter().zip(causes).enumerate() {
        let left = about(&report, "leftovers", case.name);
        assert_eq!(left.len(), 1, "{}: {report:#}", case.name);
        assert_eq!(
            (&left[0]["cause"], &left[0]["line"]),
            (&cause.into(), &(index + 2).into()),
            "{:#}",
            left[0]
        );
    }
    assert_eq!((project.test(), site.received()), (before, Vec::new()));
}

#[test]
fn a_look_alike_is_never_used_with_a_baseline() {
    declines(true);
}

#[test]
fn a_look_alike_is_never_used_without_one() {
    declines(false);
}

#[test]
fn every_other_failure_gets_its_cause() {
    let case = |name, new, test| Case { name, old: "", new, test };
    let cases = [
        case(
            "ambiguous",
            "<p><button>Add</button><p><button>Add</button>",
            "await page.getByRole('button', { name: 'Add' }).click();",
        ),
        case(
            "probably behind a closed menu",
            "<button>More</button><ul hidden><li><button>Rename</button></ul>",
            "await page.getByRole('button', { name: 'Rename' }).click();",
        ),
        case(
            "timing",
            "<script>setTimeout(() => say('Ready'), 2500)</script>",
            "await expect(page.getByText('Ready')).toBeVisible();",
        ),
        case(
            "network or session",
            "<script>fetch('/orders')</script>",
            "await page.click('#first-order');",
        ),
        case(
            "not a locator failure",
            "<button disabled>Go</button>",
            "await page.click('button');",
        ),
    ];
    let (site, project) = suite(&cases);
    site.route("/orders", |_| Reply { status: 503, ..Reply::page("") });
    redesign(&site, &cases);
    let report = report(&project, &["heal"], 1);
    assert_eq!(
        (&report["repairs"], &report["tests"]["failed"]),
        (&serde_json::json!([]), &5.into())
    );
    for case in cases {
        let left = about(&report, "leftovers", case.name)[0];
        assert_eq!(
            (&left["cause"], &left["file"]),
            (&case.name.into(), &"tests/flow.spec.ts".into()),
            "{left:#}"
        );
    }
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
    let healed = report(&project, &["heal"], 1);
    assert_eq!(about(&healed, "repairs", "renamed").len(), 5, "{healed:#}");
    assert_eq!(about(&healed, "leftovers", "gone")[0]["cause"], "element gone");
    assert!(about(&healed, "leftovers", "slow").is_empty(), "{healed:#}");
}
