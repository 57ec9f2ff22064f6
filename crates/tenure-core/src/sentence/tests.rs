use super::*;
use crate::flow::Check;
use crate::flow::calls::CallFormatter;
use crate::text::js;

/// Formats each clause as the closest Playwright code, abbreviated.
fn code(text: &str) -> String {
    let Some(sentence) = parse(text, false, &SentenceContext::standalone()) else {
        return "unclear".to_owned();
    };
    let calls = CallFormatter { quote: &js::string };
    let element = |target: &Target| target.literal_locator().to_string();
    let describe = |said: &Clause| match said {
        Clause::Op(Op::Act(action)) => calls.format_action(action, &element).concat(),
        Clause::Op(Op::Expect(Check::That(target, state))) => {
            let (matcher, expected) = calls.matcher(state);
            format!(
                "{}{} {matcher}({})",
                element(target),
                state.narrowing(),
                expected.unwrap_or_default()
            )
        }
        Clause::Op(Op::Expect(check)) => check.sentence(element),
        Clause::Op(op) => format!("{op:?}"),
        other => format!("{other:?}"),
    };
    let all = sentence.clauses.iter().map(describe).collect::<Vec<_>>().join(" ");
    let short = [
        ("await ", ""),
        ("page.", ""),
        (";", ""),
        ("getBy", ""),
        (".filter({ visible: true }) toHaveCount(0)", " gone"),
    ];
    let all = short.iter().fold(all, |text, (long, short)| text.replace(long, short));
    pattern!(r"Label\(('[^']*')\)\.or\(Placeholder\('[^']*'\)\)")
        .replace_all(&all, "Field($1)")
        .replace("{ name: ", "")
        .replace("' })", "')")
}

#[track_caller]
fn check(table: &str) {
    let rows = table.lines().filter_map(|row| row.split_once(" => "));
    let wrong: Vec<String> = rows
        .filter(|(text, expected)| code(text.trim()) != *expected)
        .map(|(text, _)| format!("{text} => {}", code(text.trim())))
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn actions_in_english() {
    check(
        r#"
    Go to /login. => goto('/login')
    Navigate to the sign-in page (http://localhost:1/in) => goto('http://localhost:1/in')
    Given I am on the home page => goto('./')
    Click Sign in => Text('Sign in').click()
    When the user clicks on the “Sign in” button => Role('button', 'Sign in').click()
    Click **Save and continue** => Text('Save and continue').click()
    **Click** "Save" => Text('Save').click()
    Click Save and continue => Text('Save and continue').click()
    Press the 'Don't save' button => Role('button', 'Don\'t save').click()
    Press "Delete" => Text('Delete').click()
    Press Enter in the Search field => Role('searchbox').press('Enter')
    Hit ctrl+a => keyboard.press('Control+a')
    Click the Delete button in the row for "Milk" => Role('row').filter({ hasText: 'Milk').Role('button', 'Delete').click()
    Enter ada@example.com in the Email field => Field('Email').fill('ada@example.com')
    Type `a and b, then c` into "Note" => Text('Note').fill('a and b, then c')
    Fill in Password with $ADA_PASSWORD => Text('Password').fill('<secret>ADA_PASSWORD</secret>')
    Fill "Price" with "$USD" => Text('Price').fill('$USD')
    Fill "A" with "1" and "B" with "2", then click "Go" => Text('A').fill('1') Text('B').fill('2') Text('Go').click()
    Set Quantity to 3 => Text('Quantity').fill('3')
    Select Extra large from the Size dropdown => Role('combobox', 'Size').selectOption('Extra large')
    Tick "I agree" => Text('I agree').check()
    Name it "Ops", choose "Can view" and save => Text('Name').fill('Ops') Text('Can view').click() Role('button', 'save').click()
    Search for "tea" => Role('searchbox').fill('tea') Role('searchbox').press('Enter')
    Click "Remove" and accept the dialog => Text('Remove').click() Answer(DialogAnswer { accept: true, text: None })
    Enter a valid email in the Email field => unclear
    Enter something in the Email field => unclear
    In the "Invite" modal, click Send => Role('dialog', 'Invite').Text('Send').click()
    Fill the first name field with Ada Lovelace => Field('first name').fill('Ada Lovelace')
    Click the first Submit button => Role('button', 'Submit').first().click()
    Focus moves to the Code field => Field('Code') toBeFocused()
    Name: Ada Lovelace => Text('Name').fill('Ada Lovelace')
    Log in with username ada and password $PW => Field('username').fill('ada') Field('Password').fill('<secret>PW</secret>') Role('button', /^(sign|log) ?(in|on)$/i }).click()
    In the Size dropdown, select Extra large => Role('combobox', 'Size').selectOption('Extra large')
    In the row for Ada King, click "Edit" => Role('row').filter({ hasText: 'Ada King').Text('Edit').click()
    click Add -> "A" and "B" are shown => Text('Add').click() Text('A') toBeVisible() Text('B') toBeVisible()
    Press Enter to submit it and "Done" is shown => keyboard.press('Enter') Text('Done') toBeVisible()
    Click "Next" to save and continue => Text('Next').click()
    Click "Next" to see "Done" => unclear
    Verify that "Done" appears by clicking "Next" => unclear
    Go to /new (this sends you to the sign-in page first). => goto('/new')
    Click "Next" (you should see the total) => unclear
    Click "Next" (twice) => unclear
    Click a product => unclear
    Sign in as admin => unclear
    Open the form for a new group => unclear
    "#,
    );
}

#[test]
fn checks_in_english() {
    check(
        r#"
    Verify that the heading "Orders" is displayed => Role('heading', 'Orders') toBeVisible()
    Then I should see "The group "Ops" was added" => Text('The group "Ops" was added') toBeVisible()
    I should not see "Error" => Text('Error') gone
    Check that "Saved" appears => Text('Saved') toBeVisible()
    Check "Saved" => Text('Saved').check()
    The page does not show "Oops" => Text('Oops') gone
    The "Pay" button should not be visible => Role('button', 'Pay') toBeHidden()
    The "Pay" button isn't enabled => Role('button', 'Pay') toBeDisabled()
    Wait for "Loading…" to disappear => Text('Loading…') gone
    Wait until the dialog closes => Role('dialog') toHaveCount(0)
    The Email field has the value "a" => Field('Email') toHaveValue('a')
    The status shows "3 left" => Role('status') toContainText('3 left')
    The table has 2 rows => Role('table').Role('row').filter({ has: Role('cell') }) toHaveCount(2)
    There are 2 rows in the table => Role('table').Role('row').filter({ has: Role('cell') }) toHaveCount(2)
    The table lists "A" and "B" => Role('table') toContainText('A') Role('table') toContainText('B')
    I should see "A", "B" and "C" => Text('A') toBeVisible() Text('B') toBeVisible() Text('C') toBeVisible()
    The Status column in the row for Ada says "Paid" => Role('row').filter({ hasText: 'Ada').Text('Status') toContainText('Paid')
    Length is set to 45 minutes => Text('Length') toHaveText('45 minutes')
    redirected to /login => The URL is "/login"
    The URL should be /cart => The URL is "/cart"
    The URL should not be /cart => The URL is not "/cart"
    The URL doesn't contain "login" => The URL does not contain "login"
    The user is redirected to /home => The URL is "/home"
    No error is shown => NoErrorAlert
    The group list opens => Role('list', 'group') toBeVisible()
    The status shows "3 left" (exactly) => Role('status') toHaveText('3 left')
    3 "Add" buttons should not be shown => unclear
    The URL contains $RESET_TOKEN => unclear
    "Name" is empty again => Text('Name') toHaveValue('')
    Verify Ada King is still in the table => Role('table').Text('Ada King') toBeVisible()
    Ada King is not in the table => Role('table').Text('Ada King') gone
    The list in that tab includes "A" => Role('tabpanel').Role('list') toContainText('A')
    The "Past" tab does not show "A" => Role('tabpanel', 'Past').Text('A') gone
    One result is shown => Role('row') toHaveCount(1)
    The product is not shown => unclear
    Both links are enabled => unclear
    The total shown on the cart page is "5" => unclear
    In tab 2, click "Save" => unclear
    It works => unclear
    "#,
    );
}

#[test]
fn sentences_in_japanese() {
    check(
        r#"
    「Ada」の行の状態が「済」になる => Role('row', 'Ada').Text('状態') toHaveText('済')
    /login を開く => goto('/login')
    「/cart」にアクセスします。 => goto('/cart')
    トップページを開く => goto('./')
    「ログイン」ボタンをクリックする => Role('button', 'ログイン').click()
    保存ボタンを押下 => Role('button', '保存').click()
    「メール」欄に「a@b.jp」と入力する => Field('メール').fill('a@b.jp')
    パスワードに$ADA_PASSWORDを入力し、「送信」を押す => Text('パスワード').fill('<secret>ADA_PASSWORD</secret>') Text('送信').click()
    「数量」で「2」を選択する => Text('数量').selectOption('2')
    「同意する」にチェックを入れる => Text('同意する').check()
    「通知」をオンにする => Text('通知').check()
    「メモ」を空欄にする => Text('メモ').clear()
    「通知」のチェックを外す => Text('通知').uncheck()
    「牛乳」の行の「削除」ボタンをクリック => Role('row', '牛乳').Role('button', '削除').click()
    Enterキーを押す => keyboard.press('Enter')
    「完了」と表示されること => Text('完了') toBeVisible()
    「注文」という見出しが表示されていることを確認する => Role('heading', '注文') toBeVisible()
    「エラー」が表示されない => Text('エラー') gone
    「読み込み中」が消えるまで待つ => Text('読み込み中') gone
    URLに「/done」が含まれる => The URL contains "/done"
    ＵＲＬが /done になる => The URL is "/done"
    「送信」ボタンが無効になっている => Role('button', '送信') toBeDisabled()
    正しい情報でログインする => unclear
    メール「a@b.jp」、パスワード $PW でログインする => Field('メール').fill('a@b.jp') Field('パスワード').fill('<secret>PW</secret>') Role('button', /^(ログイン|サインイン)(する)?$/i }).click()
    表に「牛乳」があることを確認します => Role('table').Text('牛乳') toBeVisible()
    「削除」ボタンがないこと => Role('button', '削除') toBeHidden()
    「履歴」タブの中に「A」が表示される => Role('tabpanel', '履歴') toContainText('A')
    問題がないこと => unclear
    正常に終了する => unclear
    **かつ** 名前に「太郎」、年齢に「20」を入力します => Text('名前').fill('太郎') Text('年齢').fill('20')
    「A」と「B」が表示されること => Text('A') toBeVisible() Text('B') toBeVisible()
    "#,
    );
}

#[test]
fn an_expectation_never_acts() {
    assert_eq!(parse("Click \"Delete\"", true, &SentenceContext::standalone()), None);
    assert!(parse("\"Saved\"", true, &SentenceContext::standalone()).is_some());
}

#[test]
fn every_example_of_the_manual_is_read() {
    let context = SentenceContext { code: Some("go();"), ..SentenceContext::standalone() };
    let actions = grammar::ACTIONS
        .iter()
        .chain(grammar::JAPANESE_ACTIONS)
        .map(|rule| (rule.1, rule.2, false));
    let checks =
        grammar::CHECKS.iter().chain(grammar::JAPANESE_CHECKS).map(|rule| (rule.1, rule.2, true));
    let mut unread = Vec::new();
    for (form, example, is_check) in actions.chain(checks) {
        let skeleton = Quotes::extract(example, &[], context.values).unwrap().skeleton;
        let own = form::form!("[PERSON] <words>").extract(&skeleton, "words").unwrap_or_default();
        let fits = [own, skeleton].iter().any(|text| form::Form::new(form).is_match(text));
        unread.extend((!fits || parse(example, is_check, &context).is_none()).then_some(example));
    }
    unread
        .extend(element::SHAPES.iter().map(|rule| rule.2).filter(|it| parse_mention(it).is_none()));
    assert_eq!(unread, [""; 0]);
}

#[test]
fn lists_states_and_values() {
    check(
        r#"
    The table has at least 2 rows => Role('table').Role('row').filter({ has: Role('cell') }).nth(1) toBeAttached()
    The Size dropdown does not have the option "XL" => Role('combobox', 'Size').Role('option', 'XL', exact: true }) toHaveCount(0)
    The Email field is invalid => Field('Email').and(locator(':user-invalid, [aria-invalid=true]')) toBeVisible()
    The Total field is at most 1,200 => Field('Total') toBeLessThanOrEqual(1200)
    Set the due date to next Friday => Text('due date').fill('<secret>FLOW_NEXT_FRIDAY</secret>')
    Type "Tea" as the title => Text('title').fill('Tea')
    Click Create. It says "Done." Click Close. => Text('Create').click() Text('Done.') toBeVisible() Text('Close').click()
    "A" is listed but "B" is not => Text('A') toBeVisible() Text('B') gone
    The "Pay" button is visible and enabled => Role('button', 'Pay') toBeVisible() Role('button', 'Pay') toBeEnabled()
    The "Status" field defaults to Open => Field('Status') toHaveText('Open')
    The URL ends with "/a" => The URL matches "/a"
    The button text changes to "Sent" => Role('button') toHaveText('Sent')
    The user name includes "Ada" => Text('user name') toContainText('Ada')
    Click the browser forward button => goForward()
    Click the previous button => Role('button', 'previous').click()
    The Size dropdown has the options "S" and "L", and the Title field is empty => Role('combobox', 'Size').Role('option', 'S', exact: true }) toHaveCount(1) Role('combobox', 'Size').Role('option', 'L', exact: true }) toHaveCount(1) Field('Title') toHaveValue('')
    Click Yes, delete it => Text('Yes, delete it').click()
    "#,
    );
}

#[test]
fn a_vague_line_stays_unclear() {
    for line in [
        "Verify everything works",
        "The page is responsive",
        "No results are displayed or a 'None' message appears",
        "An error message may appear",
        "No film cards are shown",
        "Each product shows its price",
        "Click Save if there are changes",
        "Click a different row",
        "Clear browser cache",
        "Fill all required fields",
        "The user is not logged in",
        "Verify it's removed from \"Drafts\"",
        "The search field can be cleared",
        "The previous page loads",
        "Previous results are removed",
        "Go to the copied URL",
        "Go to the URL",
        "Type more characters: \"ab\"",
        "Go back to \"Orders\" and re-open the draft",
        "All notes linked to the list are removed",
    ] {
        assert_eq!(code(line), "unclear", "{line}");
        let nearest = manual::nearest(line, false);
        assert_ne!(code(&nearest), "unclear", "{nearest}");
    }
}

#[test]
fn a_date_is_counted_from_today() {
    let friday = jiff::civil::date(2027, 1, 1);
    for (words, expected) in [
        ("next Friday", "2027-01-08"),
        ("next Monday", "2027-01-04"),
        ("2 weeks ago", "2026-12-18"),
        ("tomorrow as DD/MM/YYYY", "02/01/2027"),
    ] {
        let context = SentenceContext { today: friday, ..SentenceContext::standalone() };
        let generated = parse(&format!("Set Due to {words}"), false, &context).unwrap().generated;
        assert!(
            matches!(&generated[..], [Generated::Parameter(date)] if date.value == expected),
            "{generated:?}"
        );
    }
}

proptest::proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_words_are_read_or_unclear(words in proptest::collection::vec(r#"click|the|"a."|it|and|,|\.|is|not|in|only|\(|\)|/a|to|「あ」|を|の|3|Row|with|shows|é|:|'s|first"#, 0..12)) {
        let text = words.join(" ");
        let acts = |sentence: Sentence| sentence.clauses.iter().any(|it| matches!(it, Clause::Op(Op::Act(_))));
        proptest::prop_assert!(!parse(&text, true, &SentenceContext::standalone()).is_some_and(acts));
        manual::nearest(&text, false);
    }
}

#[test]
fn a_paragraph_with_countless_ways_to_match_is_unclear() {
    let nested = "the row with the box in the list of the card for ".repeat(9);
    assert_eq!(code(&format!("Click {nested} some other thing that is in it")), "unclear");
}
