//! `tenure locators`.

use serde_json::json;

use super::{places, project, report, spec};
use crate::support::assert_has;

#[test]
fn constants_and_imports_are_resolved_and_a_broken_file_hides_no_other() {
    let project = project();
    project
        .write("tsconfig.json", r#"{ "compilerOptions": { "paths": { "@lib/*": ["./lib/*"] } } }"#);
    project.write(
        "lib/names.ts",
        "export const IDS = { pay: '#pay' } as const;\nexport enum Label { Mail = 'E-mail' }\n",
    );
    project.write("lib/index.ts", "export * from './names';\n");
    project.write("lib/cart.js", "class Cart {\n  constructor(page) { this.row = (name) => page.locator(`tr[data-name=\"${name}\"]`); }\n}\n");
    project.write("tests/broken.spec.ts", spec("await page.getByText('A'.click();"));
    project.write(
        "tests/card.spec.tsx",
        spec("const card = await mount(<b title=\"é😀\" />); await card.getByTestId('x').click();"),
    );
    project.write("tests/old.spec.jsx", spec("await page.click('//a'); const icon = <i />;"));
    let flow = spec(
        "await page.locator(IDS.pay).click();\nawait page\n  .getByRole('form')\n  .getByLabel(Label.Mail)\n  .fill('a');",
    );
    project
        .write("tests/flow.spec.ts", format!("import {{ IDS, Label }} from '@lib/index'; {flow}"));
    project.write(
        "src/form.test.tsx",
        "import { screen } from '@testing-library/react';\nscreen.getByRole('button');\n",
    );

    let listed = report(&project, &["locators"], 1);
    assert_eq!(places(&listed), ["tests/broken.spec.ts:3 unparsable"]);
    let all = listed["locators"].as_array().unwrap();
    let brief: Vec<_> = all
        .iter()
        .map(|each| {
            json!([each["file"], each["line"], each["end_line"], each["kind"], each["values"]])
        })
        .collect();
    let expected = json!([
        ["lib/cart.js", 2, 2, "css", ["tr[data-name=\"${…}\"]"]],
        ["tests/card.spec.tsx", 3, 3, "testid", ["x"]],
        ["tests/flow.spec.ts", 3, 3, "css", ["#pay"]],
        ["tests/flow.spec.ts", 4, 6, "label", ["form", "E-mail"]],
        ["tests/old.spec.jsx", 3, 3, "xpath", ["//a"]],
    ]);
    assert_eq!(json!(brief), expected);
    assert_eq!(all[2]["defined_at"], json!({ "file": "lib/names.ts", "line": 1 }));
    assert_has(
        &project.tenure(&["locators", "tests/flow.spec.ts"]).exits(0),
        "(\"#pay\" from lib/names.ts:1)",
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let (project, text) = (project(), spec("await page.getByText('é😀').locator('//a').click();"));
    let outputs = |bytes: Vec<u8>| {
        project.write("tests/flow.spec.ts", bytes);
        (report(&project, &["locators"], 0), report(&project, &["check"], 0))
    };
    let clean = outputs(text.clone().into());
    assert_eq!(places(&clean.1), ["tests/flow.spec.ts:3 xpath"]);
    assert_eq!(outputs(format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")).into()), clean);
    assert_eq!(
        outputs(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        clean
    );
}

#[test]
fn files_past_the_limits_are_findings_and_a_wrong_path_is_an_error() {
    let project = project();
    assert_has(&project.tenure(&["check", "nowhere"]).exits(2), "nowhere");
    project.write(
        "tests/deep.spec.ts",
        spec(&format!("const a = {}1{};", "[".repeat(5000), "]".repeat(5000))),
    );
    project.write("tests/huge.spec.ts", spec(&"// padding\n".repeat(400_000)));
    project.write("tests/noise.spec.ts", [0xff, 0xfe, 0x00, 0xd8, 0x01]);
    let text = project.tenure(&["check"]).exits(1);
    for part in ["500 levels", "larger than 4 MB", "noise.spec.ts:1:1: error[unparsable]"] {
        assert_has(&text, part);
    }
}
