//! Drags, and clicks by coordinates.

use serde_json::json;

use crate::support::{Site, Workspace, assert_has, assert_lacks, assert_plain};

#[test]
fn native_and_scripted_drags_graduate_with_both_ends_named() {
    let site = Site::new(
        r#"<button draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</button>
        <section aria-label="Done" ondragover="event.preventDefault()" ondrop="hit(event.dataTransfer.getData('text'))">Drop here</section>
        <button id="a" onmousedown="window.from = 'plug'">Plug</button>
        <button id="b" onmouseup="hit(window.from + ' in')">Socket</button>"#,
    );
    let project = Workspace::new(&site);
    project.chain(json!([
        ["navigate", { "url": "/" }],
        ["drag", { "startTarget": "[draggable]", "endRef": "e9", "endElement": "Socket button" }],
        ["drag", { "startTarget": "[draggable]", "endTarget": "section" }],
        ["run_code", { "code": "await page.dragAndDrop('#a', '#b');" }],
    ]));
    project.graduate(&["--expect-text", "Done: plug in"]).exits(0);
    assert_eq!(site.received(), ["card", "plug in"]);
    assert_has(
        &project.test(),
        "{ name: 'Card' }).dragTo(page.getByRole('region', { name: 'Done' }))",
    );
    assert_has(&project.spec(), r#"Drag the "Plug" button to the "Socket" button"#);
    assert_plain(&project.test());
}

#[test]
fn coordinates_are_taken_only_inside_a_canvas_and_relative_to_it() {
    let site = Site::new(
        r#"<button style="position: absolute; left: 0; top: 0" onclick="hit('button')">Erase</button>
        <canvas role="img" aria-label="Map" style="position: absolute; left: 100px; top: 200px"
          onclick="hit(event.offsetX + ' ' + event.offsetY)"></canvas>"#,
    );
    let project = Workspace::new(&site);
    let click =
        |x, y| json!([["navigate", { "url": "/" }], ["mouse_click_xy", { "x": x, "y": y }]]);
    project.chain(click(10, 10));
    assert_has(&project.graduate(&["--expect-text", "Done"]).exits(1), "only inside a canvas");
    assert_eq!(site.received(), [""; 0]);

    project.chain(click(130, 240));
    assert_has(
        &project.graduate(&["--expect-text", "Done"]).exits(0),
        "by coordinates inside a <canvas>",
    );
    assert_eq!(site.received(), ["30 40"]);
    assert_has(&project.test(), "{ name: 'Map' }).click({ position: { x: 30, y: 40 } })");
    assert_lacks(&project.test(), "mouse");
}
