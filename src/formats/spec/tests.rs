use proptest::prelude::*;
use tenure_core::flow::Action;

use super::*;

fn parse(text: &str) -> Spec {
    Spec::parse(Path::new("spec.md"), text).unwrap()
}

/// `title: step [expectation]; …` for each scenario.
fn outline(text: &str) -> Vec<String> {
    let item = |(item, is_check): (&SpecItem, bool)| {
        if is_check { format!(" [{}]", item.text) } else { item.text.clone() }
    };
    let step = |step: &SpecStep| step.items().map(item).collect::<String>();
    let scenario = |each: &Scenario| {
        format!("{}: {}", each.title, each.steps.iter().map(step).collect::<Vec<_>>().join("; "))
    };
    parse(text).scenarios.iter().map(scenario).collect()
}

#[test]
fn markdown_is_read_as_people_type_it() {
    let expected = [r#"Buy: Open /; Click "Buy" ["Done" is shown]"#];
    for text in [
        "# Shop\n\n## Application Overview\n\n1. A list in prose\n\n## Test Scenarios\n\n### 1. Cart\n\n#### 1.1 Buy\n\n**Steps:**\n  1. Open /\n  2. Click \"Buy\"\n    - expect: \"Done\" is shown\n",
        "---\nowner: qa\n---\nBuy\n===\n\nSome words.\n<!--\n1. Click \"Old\"\n-->\n* [ ] Open /\n* [x] Click\n  \"Buy\"\n\n**Expected results:**\n- \"Done\" is shown",
        "## Scenario: Buy\n\nPreconditions:\n- a cart\n\n1) Open /\n1) Click \"Buy\"\n\t→ \"Done\" is shown\n\n## Notes\n- flaky on Mondays",
        "## Buy\n### 手順\n１．Open /\n２．Click \"Buy\"\n### 期待結果\n・\"Done\" is shown",
        "## Buy\n| # | Step | Expected result |\n|---|---|---|\n| 1 | Open / | |\n| 2 | Click \"Buy\" | \"Done\" is shown |",
        "## Buy\n1. Open /\n2. Click \"Buy\"\n### What we look at\n- \"Done\" is shown",
        "## Buy\n| Action | Outcome |\n|-|-|\n| Open / | |\n| Click \"Buy\" | \"Done\" is shown |",
        "## Buy\n1. Open /\n2. Click \"Buy\"\n\n| # | Check |\n|-|-|\n| 1 | \"Done\" is shown |",
        "## Background\n1. Open /\n## Buy\n1. Click \"Buy\"\n   Expected: \"Done\" is shown",
    ] {
        assert_eq!(outline(text), expected, "{text}");
    }
}

#[test]
fn a_badly_worded_scenario_is_not_passed_over() {
    let text = "# Shop\n- sells tea\n## One\n- Open /\n## Two\n- Do the usual";
    assert_eq!(outline(text), ["One: Open /", "Two: Do the usual"]);
}

#[test]
fn no_line_among_the_steps_is_lost() {
    let text = "## A\n1. Open /\n2. Description: Blue\n   - Note: slow\n\nVerify that it works";
    assert_eq!(outline(text), ["A: Open /; Description: Blue; Verify that it works"]);
    let error = Spec::parse(Path::new("s"), "1. Open /\n```\n2. Reload").unwrap_err();
    assert!(error.to_string().starts_with("s:2: the code block is never closed"), "{error}");
}

#[test]
fn only_what_a_test_is_made_from_is_its_meaning() {
    let waits = |seconds| {
        let yaml = format!("paid: {{ all: [{{ text: Paid }}], timeout: {seconds} }}");
        waits::parse(Path::new("w"), &yaml).unwrap()
    };
    let meaning = |text: &str, seconds| parse(text).semantic_digest(&waits(seconds));
    let plain = meaning("# A\n1. Open /\n2. Wait for paid", 5);
    assert_eq!(meaning("# A\n\nWhy we test it.\n\n1. Open /\n1. Wait for paid\n", 5), plain);
    assert_ne!(meaning("# A\n1. Open /x\n2. Wait for paid", 5), plain);
    assert_ne!(meaning("# A\n1. Open /\n2. Wait for paid", 6), plain);
}

#[test]
fn a_faulty_wait_is_refused_by_line() {
    for (text, problem) in [
        ("waits:\n  a: [{ text: x }]\n  b: { all: [] }", "w:3: the wait \"b\" has no condition"),
        ("a: { all: [it works] }", "w:1: the wait \"a\" has a condition that is unclear"),
        ("a: { all: [{ text: x }], timeout: 5000 }", "at most 600 seconds"),
        ("a: [{ any: [{ text: x }], url: /y }]", "has a key beside any"),
        ("a: { al: [] }", "has the key \"al\""),
        ("a:\n  - [\n", "w:"),
        ("version: 2", "newer"),
    ] {
        let error = waits::parse(Path::new("w"), text).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn a_definition_counts_only_for_its_own_sentence_and_runs_no_code() {
    let defined = |sentence, statement| {
        exact_code::format_definition(&exact_code::label(sentence, &[]), statement)
    };
    let first_op = |sentence: &str, definition: String| {
        let spec = parse(&format!("{definition}\n\n1. {sentence}"));
        let plan = spec.plan(&spec.scenarios[0], &NamedWaits::default(), &Default::default());
        plan.flow.steps[0].op.clone()
    };
    let back = defined("Go forward", "await page.goBack();");
    assert_eq!(first_op("Go forward", back.clone()), Op::Act(Action::Back));
    assert_eq!(first_op("Reload", back), Op::Act(Action::Reload));
    let script = defined("Reload", "await page.evaluate(() => fetch('/x'));");
    assert_eq!(first_op("Reload", script), Op::Act(Action::Reload));
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn no_text_is_too_odd_to_read(lines in prop::collection::vec(r#"(#{1,3} |1\. | {0,4}- |\||```|expect: )?(Click |Fill |the |"|「|」|の|を入力し|and |\*\*|<!--|-->|/|é|\$A|,| ){0,8}"#, 0..8)) {
        match Spec::parse(Path::new("s"), &lines.join("\n")) {
            Ok(spec) => prop_assert_eq!(spec.semantic_digest(&NamedWaits::default()).len(), 64),
            Err(error) => prop_assert!(error.to_string().contains("never closed")),
        }
    }
}

#[test]
fn the_manual_lists_every_form() {
    const START: &str = "<!-- Generated from the grammar, from here to the end. -->\n\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/specs.md");
    let old = files::read_text(&path).unwrap();
    let new = format!("{}{START}{}", old.split(START).next().unwrap(), sentence::manual::tables());
    if std::env::var_os("WRITE_RULES").is_some() {
        files::write(&path, &new).unwrap();
    } else {
        assert!(old == new, "run WRITE_RULES=1 cargo test --lib manual");
    }
}
