use proptest::prelude::*;
use tenure_core::flow::{Action, Check, ElementAction, Op, Target};
use tenure_core::locator::{GetBy, JsRegex, LocatorPart, TextMatch};
use tenure_core::text::js;

use super::*;

/// Each lowered step in a few words; verbatim code as it is.
fn lowered(source: &str) -> Vec<String> {
    let locator = |target: &Target| target.locator.as_ref().unwrap().to_string();
    let describe = |step| match step {
        LoweredStep::Op(Op::Act(Action::Code(code))) => format!("code: {code}"),
        LoweredStep::Op(Op::Expect(Check::Code(code))) => format!("check: {code}"),
        LoweredStep::Op(Op::Act(Action::On(target, ElementAction::Fill(text)))) => {
            format!("{} = {text}", locator(&target))
        }
        LoweredStep::Op(Op::Act(action)) => action.summary(locator),
        LoweredStep::Op(Op::Expect(check) | Op::Await(check)) => check.sentence(locator),
        LoweredStep::Op(other) => format!("{other:?}"),
        LoweredStep::Scroll(_) => "scroll".to_owned(),
    };
    lower_code(source).unwrap().into_iter().map(describe).collect()
}

#[test]
fn constants_templates_and_loops_are_followed() {
    let steps = lowered(
        "async (p) => {
           const form = p.locator('form'), who = { name: 'Ada' };
           for (const field of ['Name', 'Alias']) await form.getByLabel(field).fill(`${who.name}!`);
           await p.fill('#pw', process.env['adminPassword']);
           return await p.title();
         }",
    );
    assert_eq!(
        steps,
        [
            "page.locator('form').getByLabel('Name') = Ada!",
            "page.locator('form').getByLabel('Alias') = Ada!",
            "page.locator('#pw') = <secret>ADMINPASSWORD</secret>",
        ]
    );
}

#[test]
fn every_wrapping_of_a_snippet_reads_the_same() {
    for source in [
        "await page.goBack()",
        "// Go back\nawait page.goBack();",
        "page => page.goBack()",
        "async function (page) { await page.goBack(); };",
        "await (async (page) => { await page.goBack() })(page);",
    ] {
        assert_eq!(lowered(source), ["Go back"], "{source}");
    }
}

#[test]
fn only_what_shares_variables_stays_verbatim() {
    let steps = lowered(
        "async (page) => {
  const rows = page.getByRole('row');
  await page.reload();
  const count = await rows.count();
  await rows.nth(count - 1).click();
  await page.goBack();
}",
    );
    let kept = "code: const rows = page.getByRole('row');\nconst count = await rows.count();\nawait rows.nth(count - 1).click();";
    assert_eq!(steps, ["Reload the page", kept, "Go back"]);
}

#[test]
fn an_early_return_keeps_the_rest_verbatim() {
    let steps =
        lowered("if (await page.getByText('Done').isVisible()) return;\nawait page.goBack();");
    assert!(
        matches!(&steps[..], [only] if only.starts_with("code: if") && only.ends_with("goBack();"))
    );
}

#[test]
fn a_check_that_cannot_be_lowered_is_never_dropped() {
    let source = "if (await page.getByRole('row').count() !== 3) throw new Error('rows');";
    assert_eq!(lowered(source), [format!("check: {source}")]);
}

#[test]
fn page_scripts_that_only_read_are_told_from_those_that_act() {
    let looks = |script| page_script_effects(script).unwrap().is_read_only();
    assert!(looks("() => [...document.querySelectorAll('a')].map(a => a.textContent?.trim())"));
    assert!(looks("document.title"));
    for script in [
        "el => el.click()",
        "() => router.push('/x')",
        "page.evaluate(`agree.click()`)",
        "() => { input.value = 'x' }",
        "() => fetch('/reset')",
        "() => location.replace('/')",
        "() => a?.toggleAttribute('b')",
    ] {
        assert!(!looks(script), "{script}");
    }
}

#[test]
fn limits_and_syntax_errors_are_reported_without_the_code() {
    let error = |source: &str| lower_code(source).unwrap_err().to_string();
    assert_eq!(
        error("await page.goBack();\nfill('hunter22' 'x')"),
        "a syntax error in line 2 of its code"
    );
    assert!(error(&"(".repeat(500)).contains("nested"));
    assert!(error(&"a;".repeat(40_000)).contains("64 kB"));
}

#[test]
fn a_return_inside_a_function_is_not_an_early_return() {
    let kept = "await page.evaluate(function () { return save(() => { return 1 }) });";
    let steps = lowered(&format!("{kept}\nawait page.goBack();"));
    assert_eq!(steps, [format!("code: {kept}"), "Go back".to_owned()]);
}

#[test]
fn literals_are_values_and_variables_but_not_keys() {
    let code = "f({ 'key': 'a' }, `b${process.env['pin']}`, tag`c`)";
    let found: Vec<&str> = literals(code).into_iter().map(|each| &code[each.range]).collect();
    assert_eq!(found, ["'a'", "b", "process.env['pin']", "", "`c`"]);
}

fn any_match() -> impl Strategy<Value = TextMatch> {
    prop_oneof![
        any::<String>().prop_map(TextMatch::Loose),
        "['\"`\\\\${}*/\n\u{2028}\u{a0}a ]{0,9}".prop_map(TextMatch::Exact),
        "(?s).{1,9}".prop_map(|text| TextMatch::Pattern(JsRegex::new(js::escape_regex(&text)))),
    ]
}

fn any_locator() -> impl Strategy<Value = Locator> {
    let search = prop_oneof![
        proptest::option::of(any_match()).prop_map(|name| LocatorPart::role("button", name)),
        (proptest::sample::select(GetBy::ALL.to_vec()), any_match())
            .prop_map(|(by, m)| LocatorPart::By(by, m)),
        any::<String>().prop_map(LocatorPart::Selector),
    ];
    let filter = prop_oneof![
        any::<String>().prop_map(|text| LocatorPart::has_text(TextMatch::Loose(text))),
        search.clone().prop_map(|part| LocatorPart::Has { inner: part.into(), negated: true }),
        (-1..4i64).prop_map(LocatorPart::Nth),
        Just(LocatorPart::ContentFrame),
    ];
    proptest::collection::vec((search, proptest::option::of(filter)), 1..4).prop_map(|links| {
        Locator(
            links
                .into_iter()
                .flat_map(|(search, filter)| [Some(search), filter])
                .flatten()
                .collect(),
        )
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_printed_locator_parses_to_itself(locator in any_locator()) {
        let code = locator.to_string();
        prop_assert!(!code.contains(tenure_core::text::is_invisible));
        prop_assert_eq!(parse_locator(&code), Some(locator));
    }

    #[test]
    fn any_text_survives_a_template_literal(text in "[`$\\\\{}\r\n\u{2029}é']{0,12}") {
        let found = literals(&format!("f(`{}`)", js::escape_template(&text)));
        prop_assert_eq!(&found[0].value, &text);
    }

    #[test]
    fn no_snippet_panics(source in "(await |page|\\.click|\\.nth|[(){};=>,'`é]|const a|return |\n){0,14}") {
        if let Ok(steps) = lower_code(&source) {
            prop_assert!(steps.len() <= 14);
        }
    }
}
