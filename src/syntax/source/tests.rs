//! Tests of source edits. Each gives a module, a call's run-time arguments and a revision, and
//! checks the edited module.

use proptest::prelude::*;
use tenure_core::locator::{GetBy, LocatorPart, LocatorRevision, TextMatch};
use tenure_core::text::js;

use super::call_chain::RuntimeArgument;
use super::*;

fn text(value: &str) -> RuntimeArgument {
    RuntimeArgument::Text(value.to_owned())
}

fn selector(css: &str) -> LocatorPart {
    LocatorPart::Selector(css.to_owned())
}

fn button(name: &str) -> LocatorPart {
    LocatorPart::role("button", Some(TextMatch::Loose(name.to_owned())))
}

/// `▸` marks the call, and `▹` marks the call in its caller. `None` if no edit is safe.
fn edited(source: &str, arguments: Vec<RuntimeArgument>, new: LocatorPart) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let (file, clean) = (folder.path().join("a.spec.ts"), source.replace(['▸', '▹'], ""));
    std::fs::write(&file, &clean).unwrap();
    let place = |mark: char| {
        let before = source[..source.find(mark)?].replace(['▸', '▹'], "");
        let column = 1 + before.rsplit('\n').next()?.encode_utf16().count();
        Some(SourceLocation { file: file.clone(), line: 1 + before.matches('\n').count(), column })
    };
    let method = source.split('▸').nth(1).unwrap().split('(').next().unwrap().to_owned();
    let segment = RuntimeCall {
        method,
        arguments,
        stack: ['▸', '▹'].into_iter().filter_map(place).collect(),
        skipped: 0,
    };
    let sources = SourceCache::new();
    let chain = CallChain::trace(&[segment], &sources);
    let changes = chain.rewrite(&LocatorRevision::new(0, new), &[], &sources)?;
    let bytes =
        apply_splices(clean.as_bytes(), changes.iter().map(|change| &change.splice)).unwrap();
    assert!(still_parses(&file, b"", &bytes));
    Some(String::from_utf8(bytes).unwrap())
}

#[test]
fn a_new_call_keeps_the_parameter_the_filter_and_the_quotes() {
    let source =
        "const a = \"x\"; const tab = (n) => page.▸locator(`#tab-${n}`, { hasText: \"z\" });";
    let filter = RuntimeArgument::Options(vec![("hasText".into(), text("z"))]);
    assert_eq!(
        edited(source, vec![text("#tab-Sales"), filter], button("Open Sales")).unwrap(),
        "const a = \"x\"; const tab = (n) => page.getByRole(\"button\", { name: `Open ${n}` }).filter({ hasText: \"z\" });"
    );
}

#[test]
fn a_constant_is_edited_where_it_is_defined_and_stays_a_selector() {
    let source =
        "class P { static readonly ROOT = '.old'; f() { return page.▸locator(P.ROOT + ' li'); } }";
    assert_eq!(
        edited(source, vec![text(".old li")], selector(".new li")).unwrap(),
        source.replace('▸', "").replace(".old", ".new")
    );
    assert_eq!(edited(source, vec![text(".old li")], button("Go")), None);
}

#[test]
fn a_callers_text_is_edited_only_if_it_serves_locators_alone() {
    let new = || LocatorPart::By(GetBy::Text, TextMatch::Loose("Invoices".into()));
    let helper = |more: &str| {
        format!("function open(name) {{ page.▸getByText(name).click(); {more} }}\n▹open('Bills');")
    };
    assert!(
        edited(&helper(""), vec![text("Bills")], new()).unwrap().ends_with("open('Invoices');")
    );
    assert_eq!(
        edited(&helper("expect(page).toHaveTitle(name);"), vec![text("Bills")], new()),
        None
    );
}

#[test]
fn an_expected_value_is_never_edited() {
    let new = || LocatorPart::By(GetBy::Text, TextMatch::Loose("Invoices".into()));
    for expected in ["TABS.bills", "Object.values(TABS)"] {
        let source = format!(
            "const TABS = {{ bills: 'Bills' }};\npage.▸getByText(TABS.bills);\nexpect(x).toHaveText({expected});"
        );
        let after = source.replace("▸getByText(TABS.bills)", "getByText('Invoices')");
        assert_eq!(edited(&source, vec![text("Bills")], new()), Some(after));
    }
}

#[test]
fn what_would_lose_a_parameter_a_choice_or_a_comment_is_refused() {
    for (source, value) in [
        ("(id) => page.▸locator(`#row-${id}`)", "#row-7"),
        ("(css) => page.▸locator(css || '#save')", "#save"),
        ("page.▸locator(/* why */ '#save')", "#save"),
        ("page.▸click('#save')", "#save"),
    ] {
        assert_eq!(edited(source, vec![text(value)], button("Save")), None, "{source}");
    }
}

#[test]
fn constants_are_evaluated_as_in_a_snippet() {
    let calls = "getByRole('row', { name: /a\\/b/i, selected: false, level: 2 }).nth(-1)";
    let sources = SourceCache::on_demand(|_| None);
    let module = sources.parse_module(Path::new("/a.ts"), format!("page.{calls}").into()).unwrap();
    let expected = crate::syntax::snippet::parse_locator(calls).unwrap();
    let parts =
        module.site_calls(&module.sites[0]).flat_map(|call| module.locator_parts(call).unwrap().0);
    assert_eq!(Vec::from_iter(parts), expected.0);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..crate::testing::seeded() })]

    #[test]
    fn any_text_lands_as_itself_and_nothing_else_changes(
        old in "\\PC{1,8}",
        new in r#"(\PC|['"`\\\n\u{2028}]|\$\{){1,8}"#,
        comment in "[a-zé😀注 ]{0,8}",
        quote in prop::sample::select(vec!['\'', '"', '`']),
        start in prop::sample::select(vec!["", "\u{feff}", "\u{feff}// x\r\n"]),
    ) {
        prop_assume!(old != new && !old.contains(['▸', '▹']) && !new.contains(['▸', '▹']));
        let module = |value: &str| format!("{start}/* {comment} */ page.▸getByText({quote}{}{quote});\r\n", js::escape_for_quote(quote, value));
        let by_text = |value: &str| LocatorPart::By(GetBy::Text, TextMatch::Loose(value.to_owned()));
        prop_assert_eq!(edited(&module(&old), vec![text(&old)], by_text(&new)), Some(module(&new).replace('▸', "")));
        // Read back, the new literal has the value that it was given.
        prop_assert_eq!(edited(&module(&new), vec![text(&new)], by_text(&old)), Some(module(&old).replace('▸', "")));
    }
}
