use proptest::prelude::*;
use tenure_core::flow::executed::{Expectation, ExpectationSource, StepEffect};
use tenure_core::flow::url::UrlMatch;
use tenure_core::flow::{Action, Check, ElementAction, Op, OptionChoice, State, Target};
use tenure_core::locator::{GetBy, JsRegex, Locator, LocatorPart, TextMatch};

use super::*;
use crate::formats::spec::{NamedWaits, Spec};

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
            let actions = [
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
            let action = match actions.into_iter().nth(action as usize) {
                Some(action) => Action::On(first.into(), action),
                None => Action::Goto(address.clone()),
            };
            match states.into_iter().nth(check as usize) {
                Some(state) => (action, Check::That(second.into(), state)),
                None => (action, Check::Url { url: UrlMatch::Exact(address), negated: true }),
            }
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
    let test = TestInput {
        suite: "T",
        title: "T",
        source: &Default::default(),
        steps,
        optional: Vec::new(),
        oracle: &Oracle::default(),
        notes: Vec::new(),
        catches: Vec::new(),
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
        conditions: RunConditions::Plain,
        tests: &[test],
    };
    input.render(&Templates::built_in().unwrap()).unwrap().spec
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_printed_spec_reads_back_as_its_steps((action, check) in any_step()) {
        let mut done = ExecutedStep::new(1, action.clone(), StepEffect::default());
        done.expectations.push(Expectation::new(check.clone(), ExpectationSource::RecordedCheck));
        let text = render_spec(&[done]);
        let spec = Spec::parse(Path::new("spec.md"), &text).unwrap();
        let plan = spec.plan(&spec.scenarios[0], &NamedWaits::default(), &Default::default());
        let [Op::Act(acted), Op::Expect(checked)] = &plan.flow.steps.into_iter().map(|step| step.op).collect::<Vec<_>>()[..] else {
            return Err(TestCaseError::fail(text));
        };
        let calls = tenure_core::flow::calls::CallFormatter { quote: &js::string };
        let code = calls.format_action(acted, &|target: &Target| target.literal_locator().to_string());
        let label = |code: Vec<String>| code.concat().replace("{ label: ", "").replace(" });", ");");
        prop_assert_eq!(label(code), label(calls.format_action(&action, &|each: &LocatedElement| each.locator.to_string())), "{}", text);
        prop_assert!(checked.interpretations().contains(&check.map(|each| each.locator.clone())), "{}\n{:?}", text, checked);
    }
}
