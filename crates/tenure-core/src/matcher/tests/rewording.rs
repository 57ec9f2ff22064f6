//! Tests that rewordings are accepted and lookalikes are not. A page is written on one line, with
//! `;` between its elements.

use super::{expected_node, page, record_baseline};
use crate::locator::{GetBy, Locator, LocatorPart, TextMatch};
use crate::matcher::{
    ActionKind, BaselineEntry, Fingerprinter, LocatorIntent, MatchContext, MatchOutcome,
};

fn by(attribute: GetBy, text: &str) -> LocatorPart {
    LocatorPart::By(attribute, TextMatch::Loose(text.into()))
}

fn button(name: &str) -> LocatorPart {
    LocatorPart::role("button", Some(TextMatch::Loose(name.into())))
}

fn css(selector: &str) -> LocatorPart {
    LocatorPart::Selector(selector.into())
}

/// Asserts that the element with `meant=yes` is accepted, or none if there is none.
#[track_caller]
fn check(
    wanted: LocatorPart,
    action_kind: ActionKind,
    baseline: Option<&BaselineEntry>,
    outline: &str,
) {
    let page = page(&outline.replace(';', "\n"));
    let intent = LocatorIntent::new(&Locator::from(wanted), action_kind);
    let fingerprinter = Fingerprinter {
        page: &page,
        test_id_attribute: "data-testid",
        dynamic_values: &[],
        locator: "",
    };
    let outcome = MatchContext::new(&intent, &fingerprinter, baseline).relocate();
    let taken = if let MatchOutcome::Found(element_match) = &outcome {
        Some(element_match.elements[0])
    } else {
        None
    };
    assert_eq!(taken, expected_node(&page), "{} on {outline}: {outcome:?}", intent.target_code);
}

#[test]
fn a_button_is_followed_through_synonyms() {
    for (old, new, other) in [
        ("Proceed to review", "Next: review", "Review"),
        ("View details", "Learn more", "View all"),
        ("New report", "Create report", "Reports"),
        ("詳細を見る", "詳しく見る", "レビューを見る"),
        ("カートに追加", "かごに入れる", "お気に入りに追加"),
    ] {
        check(
            button(old),
            ActionKind::Click,
            None,
            &format!("button \"{other};button meant=yes \"{new}"),
        );
        check(button(old), ActionKind::Click, None, &format!("button \"{other}"));
    }
}

#[test]
fn a_button_that_only_shares_words_is_another() {
    for (old, new) in [
        ("Publish post", "Publish test post"),
        ("Send report", "Send reminder"),
        ("Follow", "Following"),
        ("Add to cart", "Cart"),
        ("Convert USD to EUR", "Convert EUR to USD"),
        ("Turn on", "Turn off"),
        ("Remove", "Remove report"),
        ("Save draft", "Save"),
        ("公開する", "非公開にする"),
        ("保存する", "保存しない"),
    ] {
        check(
            button(old),
            ActionKind::Click,
            None,
            &format!("h1 \"Draft reports and reminders;button \"{new}"),
        );
    }
}

#[test]
fn an_english_id_finds_a_japanese_label() {
    let form = "form; input \"ユーザー名; input type=password \"パスワード; button \"ログイン;button \"ログアウト";
    for (id, action_kind, title) in [
        ("#login-username", ActionKind::Fill, "\"ユーザー名"),
        ("#login-submit", ActionKind::Click, "\"ログイン"),
    ] {
        check(css(id), action_kind, None, &form.replace(title, &format!("meant=yes {title}")));
    }
}

#[test]
fn the_one_button_of_a_sign_in_form_signs_in_unless_it_says_otherwise() {
    let form = |button: &str| {
        format!("form; input \"Email; input type=password \"Password; button {button}")
    };
    check(button("Log on"), ActionKind::Click, None, &form("meant=yes \"Let me through"));
    for other in ["\"Sign up", "\"Sign in with SSO", "\"Reset password", "type=button \"Reveal"] {
        check(button("Log on"), ActionKind::Click, None, &form(other));
    }
}

#[test]
fn the_one_search_field_is_taken_unless_it_searches_something_else() {
    for (old, new) in [
        ("Search tickets", "input meant=yes type=search placeholder=Try+typing"),
        ("Search tickets", "input meant=yes name=q placeholder=Looking+for+something"),
        ("Search tickets", "input type=search placeholder=Search+users"),
        ("Search tickets", "header; input type=search placeholder=Search"),
    ] {
        check(by(GetBy::Placeholder, old), ActionKind::Fill, None, new);
    }
}

#[test]
fn a_lost_placeholder_is_found_in_a_label() {
    for (old, new) in [
        ("Choose a region", "input meant=yes \"Deployment region;input \"Deployment stage"),
        ("Which reviewers should see it?", "input meant=yes \"Reviewer;input \"Owner"),
        ("担当者を選択", "input meant=yes \"担当者;input \"承認者"),
        ("Choose a region", "input \"Backup region"),
        ("Choose a region", "input placeholder=Pick+one \"Sales region"),
        ("Choose a region", "input \"Sales region;input \"Storage region"),
        ("Your email", "footer; input type=email \"Weekly email"),
    ] {
        check(by(GetBy::Placeholder, old), ActionKind::Fill, None, new);
    }
}

#[test]
fn a_label_may_change_where_every_changed_word_is_accounted_for() {
    for (old, new) in [
        ("Number of guests", "input meant=yes \"Guest count"),
        ("Project owner", "h1 \"New project;input meant=yes \"Owner"),
        ("Upstream queue", "input meant=yes placeholder=Select+upstream \"Inbound queue"),
        ("Project owner", "input name=project \"Project"),
        ("Project owner", "input \"Project reviewer"),
        ("Account number", "input \"Bank;input \"Account code"),
        ("Billing phone", "input name=phone \"Phone"),
        ("First name", "input name=name \"Last name"),
    ] {
        check(by(GetBy::Label, old), ActionKind::Fill, None, new);
    }
}

#[test]
fn a_recorded_field_is_followed_by_the_word_that_was_its_own() {
    let old =
        record_baseline("h2 \"Routing\ninput \"Inbound queue\ninput meant=yes \"Outbound queue");
    for new in [
        "input \"Retry queue;input meant=yes \"Outbound channel",
        "input \"Retry queue",
        "input \"Outbound channel;input \"Outbound format",
    ] {
        let new = format!("h2 \"Routing;input \"Inbound queue;{new}");
        check(by(GetBy::Label, "Outbound queue"), ActionKind::Fill, Some(&old), &new);
    }
}

#[test]
fn a_recorded_label_is_followed_by_its_field() {
    let label = |mark: &str, name: &str, text: &str| {
        format!("label {mark} \"{text}\n input type=checkbox name={name}")
    };
    let old = record_baseline(&label("meant=yes", "digest", "Mail me weekly"));
    let wanted = || by(GetBy::Text, "Mail me weekly");
    check(wanted(), ActionKind::Click, Some(&old), &label("meant=yes", "digest", "Get a summary"));
    check(wanted(), ActionKind::Click, Some(&old), &label("", "offers", "Get offers"));
}

#[test]
fn a_trailing_test_in_an_id_is_part_of_its_meaning() {
    let old = record_baseline("button meant=yes id=page-team \"Page team");
    for baseline in [Some(&old), None] {
        check(
            css("#page-team"),
            ActionKind::Click,
            baseline,
            "button id=page-team-test \"Page test team",
        );
        check(
            css("#page-team"),
            ActionKind::Click,
            baseline,
            "button meant=yes id=test-page-team \"Alert",
        );
    }
}

#[test]
fn a_renamed_test_id_may_gain_the_pages_topic_and_nothing_else() {
    let wanted = || LocatorPart::TestId(TextMatch::Exact("open-7301".into()));
    let others = "h1 \"Tickets;a data-testid=incident-7301-open \"Open;a data-testid=ticket-7302-open \"Open";
    check(wanted(), ActionKind::Click, None, others);
    check(
        wanted(),
        ActionKind::Click,
        None,
        &format!("{others};a meant=yes data-testid=ticket-7301-open \"Open"),
    );
}

#[test]
fn a_form_or_a_heading_with_a_buttons_words_is_not_the_button() {
    check(css("#join-btn"), ActionKind::Click, None, "h1 \"Join;button meant=yes \"Join");
    check(css("#join-btn"), ActionKind::Click, None, "h1 \"Join;button \"Join with a code");
    check(css("#filter-btn"), ActionKind::Click, None, "form class=filter \"Rows; button \"Clear");
}

#[test]
fn a_search_form_for_something_else_does_not_stand_in() {
    let form = |attributes: [&str; 2], action: &str, name: &str, hint: &str| {
        let [field, button] = attributes;
        format!(
            "h2 \"Tickets\nform action={action}\n input {field} name={name} placeholder={hint}\n button {button} \"Search"
        )
    };
    let new = form(["", ""], "/faq", "topic", "Search+help");
    let old = record_baseline(&form(["meant=yes", ""], "/tickets", "q", "Search+tickets"));
    for baseline in [Some(&old), None] {
        check(by(GetBy::Placeholder, "Search tickets"), ActionKind::Fill, baseline, &new);
    }
    let old = record_baseline(&form(["", "meant=yes id=go"], "/tickets", "q", "Search+tickets"));
    check(css("#go"), ActionKind::Click, Some(&old), &new);
}

#[test]
fn without_a_baseline_a_label_keeps_the_word_that_told_it_from_its_neighbour() {
    for (old, new) in [
        ("Inbound queue", "input meant=yes \"Inbound channel;input \"Outbound queue"),
        ("Inbound queue", "input meant=yes \"Inbound channel;input \"Outbound channel"),
        ("Approver", "input meant=yes \"Approving manager;input \"Author"),
        ("Inbound queue", "input \"Inbound limit;input \"Author"),
        ("Inbound queue", "input \"Retry queue;input \"Outbound queue"),
    ] {
        check(by(GetBy::Label, old), ActionKind::Fill, None, new);
    }
}
