//! Drags, and clicks by coordinates.

use serde_json::json;

use crate::actions::tour::{self, Case};
use crate::support::{Site, Workspace, assert_has};

const MAP: &str = r#"<button style="position: absolute; left: 0; top: 0" onclick="hit('button')">Erase</button>
    <canvas role="img" aria-label="Map" style="position: absolute; left: 100px; top: 200px"
      onclick="hit(event.offsetX + ' ' + event.offsetY)"></canvas>"#;

#[test]
fn a_drag_names_both_ends_and_coordinates_become_relative_to_their_canvas() {
    let cases = [
        Case {
            name: "drags",
            html: r#"<button draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</button>
                <section aria-label="Done" ondragover="event.preventDefault()" ondrop="hit(event.dataTransfer.getData('text'))">Drop here</section>
                <button id="a" onmousedown="window.from = 'plug'">Plug</button>
                <button id="b" onmouseup="hit(window.from + ' in')">Socket</button>"#,
            calls: json!([
                ["drag", { "startTarget": "[draggable]", "endRef": "e9", "endElement": "Socket button" }],
                ["drag", { "startTarget": "[draggable]", "endTarget": "section" }],
                ["run_code", { "code": "await page.dragAndDrop('#a', '#b');" }],
                ["wait_for", { "text": "Done: plug in" }],
            ]),
            sends: &["card", "plug in"],
            has: &["{ name: 'Card' }).dragTo(page.getByRole('region', { name: 'Done' }))"],
            ..Case::default()
        },
        Case {
            name: "canvas",
            html: MAP,
            calls: json!([["mouse_click_xy", { "x": 130, "y": 240 }]]),
            sends: &["30 40"],
            has: &["{ name: 'Map' }).click({ position: { x: 30, y: 40 } })"],
            lacks: &["mouse"],
            ..Case::default()
        },
    ];
    let site = Site::new("");
    let project = Workspace::new(&site);
    project.chain(tour::serve(&site, &cases));
    let summary = project.graduate(&["--expect-text", "Done"]).exits(0);
    tour::assert_done(&cases, &site.received(), &project.test());
    assert_has(&summary, "by coordinates inside a <canvas>");
    assert_has(&project.spec(), r#"Drag the "Plug" button to the "Socket" button"#);
}

#[test]
fn coordinates_outside_a_canvas_are_refused() {
    let site = Site::new(MAP);
    let project = Workspace::new(&site);
    project.chain(json!([["navigate", { "url": "/" }], ["mouse_click_xy", { "x": 10, "y": 10 }]]));
    assert_has(&project.graduate(&["--expect-text", "Done"]).exits(1), "only inside a canvas");
    assert_eq!(site.received(), [""; 0]);
}
