use proptest::prelude::*;
use tenure_core::flow::executed::{
    ExecutedStep, Expectation, ExpectationSource, LocatedElement, StepEffect,
};
use tenure_core::flow::url::UrlMatch;
use tenure_core::flow::{Action, Check, ElementAction, OptionChoice, State, Target};
use tenure_core::locator::{GetBy, JsRegex, Locator, LocatorPart, TextMatch};
use tenure_core::oracle::Oracle;

use super::*;
use crate::formats::emit::{
    InitialStorageState, OutputPaths, Templates, TestFileInput, TestInput, TestVariables,
};

fn parse(text: &str) -> Spec {
    Spec::parse(Path::new("spec.md"), text).unwrap()
}

/// `title: step [expectation]; …` for each scenario.
fn outline(text: &str) -> Vec<String> {
    let step = |step: &SpecStep| {
        step.items()
            .map(
                |(item, is_check)| {
                    if is_check { format!(" [{}]", item.text) } else { item.text.clone() }
                },
            )
            .collect::<String>()
    };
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
        waits::parse(
            Path::new("w"),
            &format!("paid: {{ all: [{{ text: Paid }}], timeout: {seconds} }}"),
        )
        .unwrap()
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
        ExactCode::format_definition(&ExactCode::label(sentence, &[]), statement)
    };
    let first_op = |sentence: &str, definition: String| {
        let spec = parse(&format!("{definition}\n\n1. {sentence}"));
        spec.plan(&spec.scenarios[0], &NamedWaits::default(), &Default::default())
            .flow
            .steps
            .remove(0)
            .op
    };
    let back = defined("Go forward", "await page.goBack();");
    assert_eq!(first_op("Go forward", back.clone()), Op::Act(Action::Back));
    assert_eq!(first_op("Reload", back), Op::Act(Action::Reload));
    assert_eq!(
        first_op("Reload", defined("Reload", "await page.evaluate(() => fetch('/x'));")),
        Op::Act(Action::Reload)
    );
}

const TEXT: &str = r#"[a-bé] ?([a-b"'`\\*_<>\[\]$…「」&#;.,/-]|and |in the |-->){0,6}[a-b]"#;

fn any_locator() -> impl Strategy<Value = Locator> {
    let text = prop_oneof![
        TEXT.prop_map(TextMatch::Loose),
        TEXT.prop_map(TextMatch::Exact),
        Just(TextMatch::Pattern(JsRegex::new(r"No\.\s+\d+")))
    ];
    let loose =
        |text: TextMatch| text.literal().map_or(text.clone(), |text| TextMatch::Loose(text.into()));
    (text, 0..7).prop_map(move |(text, shape)| match shape {
        0 => LocatorPart::role("button", Some(text)).into(),
        1 => Locator::text(text),
        2 => LocatorPart::By(GetBy::Label, text).into(),
        3 => Locator(vec![
            LocatorPart::role("listitem", None),
            LocatorPart::has_text(loose(text)),
            LocatorPart::role("link", None),
        ]),
        4 => Locator(vec![
            LocatorPart::role("dialog", Some(text)),
            LocatorPart::role("radio", None),
            LocatorPart::Nth(2),
        ]),
        5 => {
            Locator(vec![LocatorPart::Selector(".card".into()), LocatorPart::has_text(loose(text))])
        }
        _ => LocatorPart::Selector("#a > b".into()).into(),
    })
}

fn any_step() -> impl Strategy<Value = (Action<LocatedElement>, Check<LocatedElement>)> {
    (any_locator(), any_locator(), TEXT, 0..6, 0..10).prop_map(
        |(first, second, text, action, check)| {
            let gesture = [
                ElementAction::Click(Default::default()),
                ElementAction::Fill(text.clone()),
                ElementAction::Type(text.clone()),
                ElementAction::Select(vec![OptionChoice::Label(text.clone())]),
                ElementAction::SetChecked(false),
            ];
            let states = [
                State::Visible,
                State::SomeVisible,
                State::Hidden,
                State::Count(0),
                State::Count(3),
                State::ContainsText(text.clone()),
                State::Text(TextMatch::Exact(text.clone())),
                State::Value(text.clone()),
                State::Enabled(false),
            ];
            let address = format!("/{text}");
            (
                gesture
                    .into_iter()
                    .nth(action as usize)
                    .map_or(Action::Goto(address.clone()), |gesture| {
                        Action::On(first.into(), gesture)
                    }),
                states
                    .into_iter()
                    .nth(check as usize)
                    .map_or(Check::Url { url: UrlMatch::Exact(address), negated: true }, |state| {
                        Check::That(second.into(), state)
                    }),
            )
        },
    )
}

fn render_spec(steps: &[ExecutedStep]) -> String {
    let paths = OutputPaths {
        spec: "s.md".into(),
        test: "t.spec.ts".into(),
        seed: "seed".into(),
        has_seed: false,
    };
    let script = TestInput {
        suite: "T",
        title: "T",
        source: &Default::default(),
        steps,
        optional: Vec::new(),
        oracle: &Oracle::default(),
        notes: Vec::new(),
        start: &InitialStorageState::AsConfigured,
        spec_steps: &[],
    };
    let input = TestFileInput {
        name: "t",
        root: Path::new(""),
        paths: &paths,
        origin: "http://app",
        test_id_attribute: "data-testid",
        seed: None,
        page_object_members: &[],
        variables: &TestVariables::new(&Default::default(), &[]),
        tests: &[script],
    };
    input.render(&Templates::load(Path::new("none")).unwrap()).unwrap().spec
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_printed_spec_reads_back_as_its_steps((action, check) in any_step()) {
        let mut done = ExecutedStep::new(1, action.clone(), StepEffect::default());
        done.expectations.push(Expectation::new(check.clone(), ExpectationSource::RecordedCheck));
        let text = render_spec(&[done]);
        let spec = parse(&text);
        let plan = spec.plan(&spec.scenarios[0], &NamedWaits::default(), &Default::default());
        let [Op::Act(acted), Op::Expect(checked)] = &plan.flow.steps.into_iter().map(|step| step.op).collect::<Vec<_>>()[..] else {
            return Err(TestCaseError::fail(text));
        };
        let calls = tenure_core::flow::calls::CallFormatter { quote: &tenure_core::text::js::string };
        let code = calls.format_action(acted, &|target: &Target| target.literal_locator().to_string());
        let label = |code: Vec<String>| code.concat().replace("{ label: ", "").replace(" });", ");");
        prop_assert_eq!(label(code), label(calls.format_action(&action, &|each: &LocatedElement| each.locator.to_string())), "{}", text);
        prop_assert!(checked.interpretations().contains(&check.map(|each| each.locator.clone())), "{}\n{:?}", text, checked);
    }

    #[test]
    fn no_text_is_too_odd_to_read(lines in prop::collection::vec(r#"(#{1,3} |1\. | {0,4}- |\||```|expect: )?(Click |Fill |the |"|「|」|の|を入力し|and |\*\*|<!--|-->|/|é|\$A|,| ){0,8}"#, 0..8)) {
        match Spec::parse(Path::new("s"), &lines.join("\n")) {
            Ok(spec) => prop_assert_eq!(spec.semantic_digest(&NamedWaits::default()).len(), 64),
            Err(error) => prop_assert!(error.to_string().contains("never closed")),
        }
    }
}
