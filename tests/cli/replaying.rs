//! Pages on which a recording does not replay as it stands, or would not on another day.

use serde_json::json;

use crate::actions::tour::{self, Case, code};
use crate::support::{Site, Workspace, assert_has, assert_lacks};

fn calendar(month: &str) -> String {
    let day = |day| {
        format!(
            r#"<button aria-label="Monday, {month} {day}, 2027" onclick="hit('day {day}').then(() => say('Booked for ' + ariaLabel))">{day}</button>"#
        )
    };
    (1..=30).map(day).collect()
}

fn news(headlines: [&str; 2]) -> String {
    let article = |(headline, place)| {
        format!(r##"<article><a href="#" onclick="hit('{place}')">{headline}</a></article>"##)
    };
    headlines.into_iter().zip(["top", "second"]).map(article).collect()
}

#[test]
fn what_a_recording_leaves_out_is_supplied_and_what_changes_with_the_day_is_left_open() {
    let cases = [
        Case {
            name: "select-that-jumps-back",
            html: r#"<select aria-label="Add a column" onchange="hit(value); selectedIndex = 0"><option>Choose…<option>Price</select>"#,
            calls: json!([["select_option", { "target": "select", "values": ["Price"] }], ["navigate", { "url": "chrome-error://chromewebdata/" }]]),
            sends: &["Price"],
            has: &["selectOption({ label: 'Price' })"],
            ..Case::default()
        },
        Case {
            name: "menu-under-the-pointer",
            html: r#"<style>div:not(:hover) ul { display: none }</style>
                <br><br><div><b>Tools</b><ul><li><button onclick="hit('tidy')"><i title="Tidy up"></i></button></ul></div>"#,
            calls: json!([["click", { "target": "button" }]]),
            sends: &["tidy"],
            has: &["getByText('Tools').hover()"],
            ..Case::default()
        },
        Case {
            name: "code-in-four-boxes",
            html: &format!(
                r#"{}<button onclick="hit([...document.querySelectorAll('input')].map((box) => box.value).join(''))">Verify</button>"#,
                ["a", "b", "c", "d"].map(|id| format!(r#"<input id={id} maxlength=1 aria-label="Box {id}">"#)).concat()
            ),
            calls: code(
                "await page.fill('#a', '4'); await page.fill('#b', '7'); await page.fill('#c', '1');
                 await page.fill('#d', '9'); await page.click('button');",
            ),
            sends: &["4719"],
            has: &["{ name: 'Box d' }).fill(oneTimeCode[3])"],
            ..Case::default()
        },
        Case {
            name: "password-set-in-the-page",
            html: r#"<input type=password id=pw><button onclick="hit('length ' + pw.value.length)">Open</button>"#,
            calls: json!([["evaluate", { "function": "() => { document.querySelector('#pw').value = 'pl4nted'; }" }], ["click", { "target": "button" }]]),
            sends: &["length 7"],
            has: &[".value = secret; }, userPassword)"],
            ..Case::default()
        },
        Case {
            name: "headlines",
            html: &news(["Frost tonight", "Roses in bloom"]),
            calls: json!([["click", { "target": "article >> nth=0 >> a" }]]),
            sends: &["top"],
            has: &["getByRole('article').first().getByRole('link')"],
            needs_position: true,
            ..Case::default()
        },
        Case {
            name: "calendar",
            html: &calendar("March"),
            calls: code(
                "await page.getByRole('button', { name: 'Monday, February 15, 2027' }).click();
                 await expect(page.getByText('Booked for Monday, February 15, 2027')).toBeVisible();",
            ),
            sends: &["day 15"],
            lacks: &["March", "February"],
            ..Case::default()
        },
    ];
    let site = Site::new("");
    let mut project = Workspace::new(&site);
    project.chain(tour::serve(&site, &cases));
    assert_has(&project.graduate(&[]).exits(0), "the recording lacks this hover");

    site.page("/headlines", &news(["Rain at last", "Frost tonight"]))
        .page("/calendar", &calendar("April"));
    project.set("ONE_TIME_CODE", "4719");
    project.set("USER_PASSWORD", "pl4nted");
    site.reset();
    project.playwright().exits(0);
    tour::assert_done(&cases, &site.received(), &project.test());
    assert_lacks(&(project.spec() + &project.test()), "pl4nted");
}

#[test]
fn a_recorders_change_is_typed_into_a_masked_field_and_its_canvas_click_keeps_its_offsets() {
    let site = Site::new(
        r#"<input id=phone aria-label=Phone oninput="value = keys" onkeydown="event.preventDefault(); value = keys += event.key">
           <canvas id=map role=img aria-label=Map onclick="hit([keys, event.offsetX, event.offsetY].join())"></canvas>
           <script>let keys = ''</script>"#,
    );
    let project = Workspace::new(&site);
    let steps = json!([
        { "type": "navigate", "url": site.origin },
        { "type": "change", "selectors": [["#phone"]], "value": "555" },
        { "type": "click", "selectors": [["#map"]], "offsetX": 30.2, "offsetY": 40 },
    ]);
    project.write("run.json", json!({ "title": "flow", "steps": steps }).to_string());
    project.graduate_file("run.json", &["--expect-text", "Done: 555,"]).exits(0);
    assert_has(&project.test(), "pressSequentially('555')");
    assert_has(&project.test(), "click({ position: { x: 30, y: 40 } })");
}
