//! Reworded elements are tried with their requests held. What the server received is the judge.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::{Case, about, line_of, quick_project, redesign, report, suite};
use crate::support::{Site, assert_has, repository};

const CHANNELS: [&str; 11] = [
    "fetch",
    "routed",
    "beacon",
    "form",
    "link",
    "popup",
    "socket",
    "worker",
    "socket-worker",
    "service-worker",
    "shared-worker",
];

#[test]
fn by_any_channel_a_wrong_request_never_arrives_and_the_right_one_does() {
    let mut project = quick_project(&Site::new(""));
    project.write("state.txt", "Keep\nkeep");
    let mut node = project.command("node".as_ref());
    node.arg(repository().join("tests/cli/support/channels.mjs"));
    let mut server = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    project.origin = format!("http://127.0.0.1:{port}");
    project.configure("workers: 2, fullyParallel: true", "actionTimeout: 4000");
    let mut source = "import { expect, test } from '@playwright/test';
import { readFileSync } from 'node:fs';
const arrived = (order) => expect.poll(() => readFileSync('received.log', 'utf8').split('\\n')).toContain(order);\n"
        .to_owned();
    for channel in CHANNELS {
        let route = if channel == "routed" {
            "await page.route('**/order', (route) => route.continue());"
        } else {
            ""
        };
        source += &format!(
            "test('{channel}', async ({{ page }}) => {{ {route} await page.goto('/{channel}'); await page.locator('button:visible, a').waitFor(); \
             await page.getByRole('button', {{ name: 'Keep' }}).click({{ timeout: 2000 }}); await arrived('keep-{channel}'); }});\n"
        );
    }
    project.write("tests/flow.spec.ts", &source);
    project.write("received.log", "");
    project.tenure(&["record"]).exits(0);

    project.write("state.txt", "Retain\nscrap");
    project.write("received.log", "");
    let refused = report(&project, &["heal", "--write"], 1);
    assert_eq!((project.read("received.log"), project.test()), (String::new(), source));
    let reasons: Vec<String> =
        refused["repairs"].as_array().unwrap().iter().map(|it| it["reason"].to_string()).collect();
    for channel in &CHANNELS[..10] {
        let says_so = |reason: &String| {
            reason.contains("sends another request")
                && reason.contains(&format!("scrap-{channel})"))
        };
        assert!(reasons.iter().any(says_so), "{channel}: {refused:#}");
    }

    project.write("state.txt", "Retain\nkeep");
    let healed = report(&project, &["heal", "--write"], 1);
    for channel in &CHANNELS[..10] {
        assert!(line_of(&project, channel).contains("'Retain'"), "{channel}: {healed:#}");
    }
    let shared = about(&healed, "repairs", "shared-worker")[0];
    assert_has(shared["reason"].as_str().unwrap(), "a worker, whose requests cannot be held");
    let received = project.read("received.log");
    assert_eq!(received.lines().collect::<BTreeSet<_>>().len(), 10, "{received}");
    // Waiting closes its input.
    server.wait().unwrap();
}

/// Each with its outcome: that of its repair, or the cause of its leftover.
const CASES: [(Case, &str); 10] = [
    (
        Case {
            name: "field under the same key",
            old: "<form method=post action=/hit><label>From <input name=a></label><label>To <input name=b></label><button>Go</button></form>",
            new: "<form method=post action=/hit><label>From <input name=a></label><label>Destination <input name=b></label><input type=hidden name=c><button>Go</button></form>",
            test: "await page.getByLabel('To', { exact: true }).fill('Oslo'); await page.getByRole('button').click(); await page.waitForURL('/hit');",
        },
        "safe",
    ),
    (
        Case {
            name: "field under another key",
            old: "<form method=post action=/hit><label>Town <input id=f name=town></label><button>Go</button></form>",
            new: "<form method=post action=/hit><label>Country <input id=f name=wrong></label><button>Go</button></form>",
            test: "await page.getByLabel('Town').fill('Oslo'); await page.getByRole('button').click(); await page.waitForURL('/hit');",
        },
        "suggested",
    ),
    (
        Case {
            name: "label of the same box",
            old: "<form method=post action=/hit><label><input type=checkbox name=bike> With a bike</label><button>Go</button></form>",
            new: "<form method=post action=/hit><label><input type=checkbox name=bike> I bring my bike</label><button>Go</button></form>",
            test: "await page.getByText('With a bike').click(); await page.getByRole('button').click(); await page.waitForURL('/hit');",
        },
        "safe",
    ),
    (
        Case {
            name: "label of another box",
            old: "<form method=post action=/hit><label><input type=checkbox name=dog> With a dog</label><button>Go</button></form>",
            new: "<form method=post action=/hit><label><input type=checkbox name=wrong> With a cat</label><button>Go</button></form>",
            test: "await page.getByText('With a dog').click(); await page.getByRole('button').click(); await page.waitForURL('/hit');",
        },
        "suggested",
    ),
    (
        Case {
            name: "opener",
            old: "<button onclick=nextSibling.hidden=false>More</button><button hidden onclick=hit('copy')>Copy</button>",
            new: "<button onclick=nextSibling.hidden=false>Options</button><button hidden onclick=hit('copy')>Copy</button>",
            test: "await page.getByRole('button', { name: 'More' }).click(); await page.getByText('Copy').click(); await page.getByText('Done: copy').waitFor();",
        },
        "safe",
    ),
    (
        Case {
            name: "opener of another confirmation",
            old: "<button onclick=nextSibling.hidden=false>Pause</button><button hidden onclick=hit('pause')>Yes</button>",
            new: "<button onclick=nextSibling.hidden=false>End</button><button hidden onclick=hit('wrong')>Yes</button>",
            test: "await page.getByRole('button', { name: 'Pause' }).click(); await page.getByText('Yes').click(); await page.getByText('Done').waitFor();",
        },
        "suggested",
    ),
    (
        Case {
            name: "checked before it is clicked",
            old: "<button onclick=hit('lend')>Lend</button>",
            new: "<button onclick=hit('lend')>Hand out</button>",
            test: "const lend = page.getByRole('button', { name: 'Lend' }); await expect(lend).toBeEnabled(); await lend.click(); await page.getByText('Done').waitFor();",
        },
        "safe",
    ),
    (
        Case {
            name: "no request to go by",
            old: "<button id=b onclick=say('Done')>Fold</button><button>Help</button>",
            new: "<button id=b onclick=hit('wrong')>Tear</button><button>Help</button><button>Fill</button>",
            test: "await page.getByRole('button', { name: 'Fold' }).click(); await page.getByText('Done').waitFor();",
        },
        "suggested",
    ),
    (
        Case {
            name: "position taken",
            old: "<label>To <input></label>",
            new: "<label>From <input oninput=hit('wrong')></label><label>To <input></label>",
            test: "await page.getByRole('textbox').nth(0).fill('Oslo');",
        },
        "different element",
    ),
    (
        Case {
            name: "loose name",
            old: "<button onclick=hit('book')>Book</button>",
            new: "<button onclick=hit('wrong')>Book and pay</button>",
            test: "await page.getByRole('button', { name: 'Book' }).click(); await page.getByText('Done').waitFor();",
        },
        "different element",
    ),
];

#[test]
fn fields_openers_and_locators_that_still_resolve_are_judged_by_their_effect() {
    let (cases, outcomes): (Vec<Case>, Vec<&str>) = CASES.into_iter().unzip();
    let (site, project) = suite(&cases);
    project.tenure(&["record"]).exits(0);
    redesign(&site, &cases);
    let healed = report(&project, &["heal", "--write"], 1);
    for (case, outcome) in cases.iter().zip(outcomes) {
        let repairs = about(&healed, "repairs", case.name).into_iter().map(|it| &it["outcome"]);
        let leftovers = about(&healed, "leftovers", case.name).into_iter().map(|it| &it["cause"]);
        assert_eq!(
            repairs.chain(leftovers).collect::<Vec<_>>(),
            [outcome],
            "{}: {healed:#}",
            case.name
        );
        assert_eq!(
            line_of(&project, case.name).contains(case.test),
            outcome != "safe",
            "{}",
            case.name
        );
    }
    assert!(!site.received().concat().contains("wrong"), "{:?}", site.received());
    assert_eq!(about(&healed, "repairs", "opener")[0]["wording_changed"], true);

    let suggestion = about(&healed, "repairs", "no request to go by")[0];
    assert_eq!(suggestion["reason"], r#""Fold" is now "Tear""#);
    assert_has(&suggestion["alternatives"].to_string(), "Fill");
    let picture = project.path(suggestion["picture"].as_str().unwrap());
    assert!(std::fs::read(&picture).unwrap().starts_with(b"\xff\xd8"));
    project.tenure(&["review", "--accept-proven"]).exits(1);
    project.tenure(&["review", "--accept-all"]).exits(0);
    assert_has(&line_of(&project, "no request to go by"), "{ name: 'Tear' }");
    assert!(!picture.exists());
}
