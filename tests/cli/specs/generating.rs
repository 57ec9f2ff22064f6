use serde_json::json;

use super::{PASSWORD, pantry};
use crate::healing::report;
use crate::support::{Site, Workspace, assert_has, assert_lacks, assert_plain};

#[test]
fn a_persons_own_scenarios_become_one_file_of_passing_tests() {
    let site = pantry();
    site.page(
        "/dialogs",
        r#"<button onclick="hit(confirm('Sure?') ? 'gone' : 'kept')">Delete</button>
        <button onclick="own.showModal()">Move</button>
        <dialog id=own><button onclick="own.close(); hit('moved')">OK</button></dialog>"#,
    );
    let mut project = Workspace::new(&site);
    project.set("ADA_PASSWORD", PASSWORD);
    let spec = r#"# Pantry

## A wrong password
* Fill in the form:
  * Email: ada@example.com
* Type "n0t-the-one" into Password and press Enter
* I should see "Invalid email or password"

## 牛乳を消す
１．/ を開く
２．「Email」に「ada@example.com」と入力し、「Password」に$ADA_PASSWORDを入力する
３．「Sign in」をクリックする
４．「Milk」の行の「Remove」ボタンを押す
５．「数量」で「2」を選択して、「冷蔵」にチェックを入れる
６．Select "Top" from the Shelf dropdown
７．保存ボタンをクリック

### 期待結果
- 「Done: keep 2」と表示されること
- The table has 2 rows
- The Item column in the row for Oat milk says "Oat"

## OK and Cancel answer whichever dialog opens
1. Go to /dialogs
2. Click Move
3. Click OK in the dialog
4. Click Delete and choose Cancel in the confirm dialog
   - expect: "Done: kept" is shown
5. Click Delete
6. 確認ダイアログで［OK］を押す
   - expect: "Done: gone" is shown
"#;
    project.write("specs/flow.md", format!("\u{feff}{}", spec.replace('\n', "\r\n")));
    let text = project.generate(&[]).exits(0);
    assert_has(&text, "Line 6 spells out a password");
    assert_eq!(site.received()[2..], ["milk", "top", "keep 2", "moved", "kept", "gone"]);
    let test = project.test();
    let cell = "getByRole('row').filter({ hasText: 'Oat milk' }).getByRole('cell').first()";
    assert_has(&test, cell);
    assert_plain(&test.replace(cell, ""));
    for part in
        ["test('A wrong password'", "test('牛乳を消す'", "ADA_PASSWORD_2", "Rule out the forbidden"]
    {
        assert_has(&test, part);
    }
    for secret in [PASSWORD, "n0t-the-one"] {
        assert_lacks(&format!("{text}{test}"), secret);
    }
    project.tenure(&["check", "--deny-warnings"]).exits(0);
}

#[test]
fn a_plan_is_taken_as_far_as_it_names_things_and_nothing_is_guessed() {
    let site = pantry();
    let mut project = Workspace::new(&site);
    project.set("ADA_PASSWORD", PASSWORD);
    let seed = "import { test } from '@playwright/test';\ntest('seed', async ({ page }) => {
        await page.goto('/'); await page.getByLabel('Password').fill(process.env.ADA_PASSWORD!); await page.click('#enter');\n});";
    project.write("tests/seed.spec.ts", seed);
    let scenarios = [
        ("Click \"保存\"", "A message says \"Done: keep 1\""),
        ("Click \"Remove\"", "\"Done\" is shown"),
        ("Click the \"Delete\" button", "\"Done\" is shown"),
        ("Tidy up the shelf", "It looks right"),
        ("Click \"保存\"", "\"Done: keep 7\" is shown"),
        ("Click \"保存\"", "The heading \"Pantry\" is visible"),
        ("Fill \"Master password\" with \"0pen-sesame\"", "\"Done\" is shown"),
        ("Click the Shelf dropdown", "The \"Top\" link is not visible"),
        ("Click \"保存\"", "The \"Remove\" button in the sidebar is not visible"),
        ("Click \"保存\"", "The \"Past\" tab does not show \"Eggs\""),
        ("「数量」で「3」を選択する", "\"Done\" is shown"),
    ];
    let mut plan =
        "# Plan\n\n## Test Scenarios\n\n### 1. Pantry\n\n**Seed:** `tests/seed.spec.ts`\n"
            .to_owned();
    for ((step, expectation), n) in scenarios.iter().zip(1..) {
        plan += &format!(
            "\n#### 1.{n}. Case {n}\n\n**File:** `tests/pantry/c{n}.spec.ts`\n\n**Steps:**\n  1. {step}\n    - expect: {expectation}\n"
        );
    }
    project.write("specs/all.plan.md", plan);
    let generated = report(&project, &["generate", "--timeout", "1"], 1);
    let tests = generated["specs"][0]["tests"].as_array().unwrap();
    let problems: Vec<_> =
        tests.iter().flat_map(|test| test["problems"].as_array().unwrap()).collect();
    let found: Vec<_> = problems.iter().map(|each| json!([each["line"], each["kind"]])).collect();
    let expected = json!([
        [22, "ambiguous"],
        [30, "step-failed"],
        [38, "unclear"],
        [39, "unclear"],
        [47, "oracle-failed"],
        [55, "oracle-already-held"],
        [62, "step-failed"],
        [71, "oracle-failed"],
        [79, "oracle-failed"],
        [87, "oracle-failed"],
        [94, "step-failed"]
    ]);
    assert_eq!(json!(found), expected, "{generated:#}");
    assert_has(
        problems[0]["reason"].as_str().unwrap(),
        "\"Remove\" button in the \"Oat milk\" row",
    );
    assert_has(&problems[1]["details"].to_string(), r#"Nearest: \"Delete account\" button"#);
    assert_has(&problems[2]["details"].to_string(), r#"Nearest: \"Shelf\" combobox"#);
    assert_has(&problems[7].to_string(), r#"the page has the \"Top\" option"#);
    assert_has(&problems[8].to_string(), "the page has the");
    assert_has(problems[10]["reason"].as_str().unwrap(), r#"no such option among "1", "2""#);
    assert_lacks(&generated.to_string(), "0pen-sesame");
    assert!(site.received().iter().all(|body| body.contains('=') || body == "keep 1"));
    let written: Vec<_> =
        project.files().into_iter().filter(|file| file.starts_with("tests/pantry")).collect();
    assert_eq!(written, ["tests/pantry/c1.spec.ts"]);
    assert_has(&project.read(&written[0]), "test.describe('Pantry'");
}

#[test]
fn a_named_wait_serves_a_spec_and_a_chain_and_needs_all_of_its_conditions() {
    let page = |end: &str| {
        format!(
            "<button onclick=\"say('Working'); setTimeout(() => say('完了'), 300); setTimeout(() => {{ {end} }}, 900)\">Export</button>"
        )
    };
    let site = Site::new(&page("document.querySelector('p').remove()"));
    let project = Workspace::new(&site);
    let waits = "version: 1\nwaits:\n  export-done:\n    timeout: 3s\n    all:\n      - any: [{ text: Finished }, '「完了」が表示される']\n      - no-text: Working\n";
    project.write("specs/waits.yaml", waits);
    project.write("specs/flow.md", "1. Click \"Export\"\n2. Wait for export done\n");
    project.generate(&[]).exits(0);
    assert_has(&project.test(), "timeout: 3000");
    project.chain(json!([["navigate", { "url": "/" }], ["click", { "target": "button" }], ["wait_for", { "name": "export-done" }]]));
    project.tenure(&["replay", "flow/chain.json"]).exits(0);

    site.page("/", &page(""));
    let text = project.generate(&["specs/flow.md"]).exits(1);
    assert_has(&text, "specs/flow.md:2: Wait for \"export-done\"");
    assert_has(&text, "The text \"Working\" is not shown");
    project.write("specs/waits.yaml", waits.replace("3s", "4s"));
    assert_has(&project.generate(&["--check"]).exits(1), "a wait that it uses");
    project.write("specs/waits.yaml", "");
    assert_has(&project.tenure(&["replay", "flow/chain.json"]).exits(2), "does not have");
}

#[test]
fn a_spec_writes_only_where_tests_belong() {
    let site = Site::new("");
    let project = Workspace::new(&site);
    project.write("specs/flow.md", "# A\n**File:** `tests/../../out.spec.ts`\n1. Open /\n");
    assert_has(
        &project.generate(&[]).exits(2),
        "flow.md:2: ../out.spec.ts is not a .spec.ts file under tests",
    );
    project.write("specs/flow.md", "Only words.");
    assert_has(&project.generate(&["specs/flow.md"]).exits(2), "has no scenario");
    assert_eq!(site.requests(), 0);
}
