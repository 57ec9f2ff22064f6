//! Rewordings that are followed, and look-alikes that are not. A page is written on one line, with
//! `;` between its elements.

use super::{meant, page, recorded};
use crate::locator::{Attribute, Locator, Match, Part};
use crate::matcher::{Case, Intent, Painter, Purpose, Sighting, Verdict};

fn by(attribute: Attribute, text: &str) -> Part {
    Part::By(attribute, Match::Loose(text.into()))
}

fn button(name: &str) -> Part {
    Part::role("button", Some(Match::Loose(name.into())))
}

fn css(selector: &str) -> Part {
    Part::Selector(selector.into())
}

/// The element that is marked as meant is taken, and none if there is none.
#[track_caller]
fn check(sought: Part, purpose: Purpose, sighting: Option<&Sighting>, outline: &str) {
    let page = page(&outline.replace(';', "\n"));
    let intent = Intent::new(&Locator::from(sought), purpose);
    let painter =
        Painter { page: &page, test_id_attribute: "data-testid", blanks: &[], locator: "" };
    let verdict = Case::new(&intent, &painter, sighting).relocate();
    let taken =
        if let Verdict::Found(finding) = &verdict { Some(finding.elements[0]) } else { None };
    assert_eq!(taken, meant(&page), "{} on {outline}: {verdict:?}", intent.sought);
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
            Purpose::Point,
            None,
            &format!("button \"{other};button meant=yes \"{new}"),
        );
        check(button(old), Purpose::Point, None, &format!("button \"{other}"));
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
            Purpose::Point,
            None,
            &format!("h1 \"Draft reports and reminders;button \"{new}"),
        );
    }
}

#[test]
fn an_english_id_finds_a_japanese_label() {
    let form = "form; input \"ユーザー名; input type=password \"パスワード; button \"ログイン;button \"ログアウト";
    for (id, purpose, title) in [
        ("#login-username", Purpose::Type, "\"ユーザー名"),
        ("#login-submit", Purpose::Point, "\"ログイン"),
    ] {
        check(css(id), purpose, None, &form.replace(title, &format!("meant=yes {title}")));
    }
}

#[test]
fn the_one_button_of_a_sign_in_form_signs_in_unless_it_says_otherwise() {
    let form = |button: &str| {
        format!("form; input \"Email; input type=password \"Password; button {button}")
    };
    check(button("Log on"), Purpose::Point, None, &form("meant=yes \"Let me through"));
    for other in ["\"Sign up", "\"Sign in with SSO", "\"Reset password", "type=button \"Reveal"] {
        check(button("Log on"), Purpose::Point, None, &form(other));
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
        check(by(Attribute::Placeholder, old), Purpose::Type, None, new);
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
        check(by(Attribute::Placeholder, old), Purpose::Type, None, new);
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
        check(by(Attribute::Label, old), Purpose::Type, None, new);
    }
}

#[test]
fn a_recorded_field_is_followed_by_the_word_that_was_its_own() {
    let old = recorded("h2 \"Routing\ninput \"Inbound queue\ninput meant=yes \"Outbound queue");
    for new in [
        "input \"Retry queue;input meant=yes \"Outbound channel",
        "input \"Retry queue",
        "input \"Outbound channel;input \"Outbound format",
    ] {
        let new = format!("h2 \"Routing;input \"Inbound queue;{new}");
        check(by(Attribute::Label, "Outbound queue"), Purpose::Type, Some(&old), &new);
    }
}

#[test]
fn a_recorded_label_is_followed_by_its_field() {
    let label = |mark: &str, name: &str, text: &str| {
        format!("label {mark} \"{text}\n input type=checkbox name={name}")
    };
    let old = recorded(&label("meant=yes", "digest", "Mail me weekly"));
    let sought = || by(Attribute::Text, "Mail me weekly");
    check(sought(), Purpose::Point, Some(&old), &label("meant=yes", "digest", "Get a summary"));
    check(sought(), Purpose::Point, Some(&old), &label("", "offers", "Get offers"));
}

#[test]
fn a_trailing_test_in_an_id_is_part_of_its_meaning() {
    let old = recorded("button meant=yes id=page-team \"Page team");
    for sighting in [Some(&old), None] {
        check(
            css("#page-team"),
            Purpose::Point,
            sighting,
            "button id=page-team-test \"Page test team",
        );
        check(
            css("#page-team"),
            Purpose::Point,
            sighting,
            "button meant=yes id=test-page-team \"Alert",
        );
    }
}

#[test]
fn a_renamed_test_id_may_gain_the_pages_topic_and_nothing_else() {
    let sought = || Part::TestId(Match::Exact("open-7301".into()));
    let others = "h1 \"Tickets;a data-testid=incident-7301-open \"Open;a data-testid=ticket-7302-open \"Open";
    check(sought(), Purpose::Point, None, others);
    check(
        sought(),
        Purpose::Point,
        None,
        &format!("{others};a meant=yes data-testid=ticket-7301-open \"Open"),
    );
}

#[test]
fn a_form_or_a_heading_with_a_buttons_words_is_not_the_button() {
    check(css("#join-btn"), Purpose::Point, None, "h1 \"Join;button meant=yes \"Join");
    check(css("#join-btn"), Purpose::Point, None, "h1 \"Join;button \"Join with a code");
    check(css("#filter-btn"), Purpose::Point, None, "form class=filter \"Rows; button \"Clear");
}

#[test]
fn a_search_form_for_something_else_does_not_stand_in() {
    let form = |marks: [&str; 2], action: &str, name: &str, hint: &str| {
        let [field, button] = marks;
        format!(
            "h2 \"Tickets\nform action={action}\n input {field} name={name} placeholder={hint}\n button {button} \"Search"
        )
    };
    let new = form(["", ""], "/faq", "topic", "Search+help");
    let old = recorded(&form(["meant=yes", ""], "/tickets", "q", "Search+tickets"));
    for sighting in [Some(&old), None] {
        check(by(Attribute::Placeholder, "Search tickets"), Purpose::Type, sighting, &new);
    }
    let old = recorded(&form(["", "meant=yes id=go"], "/tickets", "q", "Search+tickets"));
    check(css("#go"), Purpose::Point, Some(&old), &new);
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
        check(by(Attribute::Label, old), Purpose::Type, None, new);
    }
}
