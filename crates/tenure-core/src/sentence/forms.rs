//! The sentence grammar of specs. The first form that matches and whose parts parse is used.
//!
//! `{t}` and `{u}` are elements, `{q}` is a quote, `{v}` a quote or one word, `{w}` any words,
//! `{qs}` a list of quotes, `{url}` a URL, `{key}` a key and `{n}` a number.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::quotes::QUOTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SentenceForm {
    // Actions.
    Open,
    Home,
    Back,
    Forward,
    Reload,
    Resize,
    NewTab,
    SwitchTab,
    CloseTab,
    ReturnToTab,
    Optional,
    Click,
    DoubleClick,
    RightClick,
    MiddleClick,
    Hover,
    Focus,
    Drag,
    Upload,
    Files,
    Press,
    Fill,
    Type,
    TypeSlowly,
    Clear,
    Select,
    SelectNothing,
    Choose,
    Check,
    Uncheck,
    Search,
    Submit,
    Accept,
    Dismiss,
    Answer,
    Sleep,
    SignIn,
    /// `Email: ada@example.com`
    Labelled,
    Scroll,
    Wait,
    Code,
    Script,
    /// A step that does nothing itself and only groups its expectations.
    Heading,
    Forbidden,
    // Checks. A matched `not` group negates the check.
    UrlIs,
    UrlPath,
    UrlContains,
    UrlEnds,
    UrlMatches,
    Title,
    TitleContains,
    Selected,
    Download,
    NoErrorAlert,
    CheckCode,
    PageShows,
    Visible,
    Hidden,
    Count,
    HasText,
    Contains,
    Value,
    Empty,
    Checked,
    Unchecked,
    Enabled,
    Disabled,
    Idle,
}

use SentenceForm::*;

const ENGLISH_ACTIONS: &[(SentenceForm, &str)] = &[
    (Heading, r"-|confirm success|(verify|check|confirm) the (result|outcome)s?"),
    (Forbidden, r"rule out the forbidden states"),
    (Code, r"run (the recorded|this) code( \(kept verbatim\))?:?"),
    (Script, r"run a recorded script on {t} \(kept verbatim\)"),
    (NewTab, r"opens? a new tab"),
    (SwitchTab, r"switch(es)? to tab {n}"),
    (CloseTab, r"closes? (the (current )?tab|tab {n})"),
    (ReturnToTab, r"return to tab {n} once this one has closed"),
    (
        Back,
        r"(go(es)?|navigates?) back( to the previous page)?|(use|press|click) the browser(['’]s)? back button(?<why> to .+)?",
    ),
    (Forward, r"(go(es)?|navigates?) forward"),
    (Reload, r"(reloads?|refresh(es)?)( the page)?"),
    (Resize, r"resizes? the (window|viewport) to {n} ?(by|x|×) ?(?<m>\d+)"),
    (
        Open,
        r"{open} (the [\w -]*?(page|url|address|site|app)( at|:)? )?\(?{url}\)?( page| in (the|a) browser)?",
    ),
    (Home, r"{open} the (home ?page|start page|front page|app|application|site|website)"),
    (
        Sleep,
        r"(waits?|sleeps?|pauses?)( for)? {n} ?(?<unit>ms|milliseconds|s|secs?|seconds?)|waits? (for|until) the page (to load|loads|is loaded|has loaded)",
    ),
    (Wait, r"waits? (for|until) {w}"),
    (
        Accept,
        r"(accepts?|confirms?) the (browser |confirm |confirmation )?(dialog|alert|prompt|confirmation|confirm)",
    ),
    (
        Dismiss,
        r"(dismiss(es)?|cancels?) the (browser |confirm |confirmation )?(dialog|alert|prompt|confirmation|confirm)",
    ),
    (Answer, r"answers? the (dialog|prompt) with {q}"),
    (Optional, r"click( on)? {t} (whenever|if) it (appears|is shown|is visible)"),
    (Press, r"(press(es)?|hits?) (the )?{key}( key)?( (in|on) {t}|(?<why> to [a-z]+ .*))?"),
    (DoubleClick, r"double[ -]?clicks?( on)? {pointed}"),
    (RightClick, r"right[ -]?clicks?( on)? {pointed}"),
    (MiddleClick, r"middle[ -]?clicks?( on)? {pointed}"),
    (Click, r"(clicks?|taps?|press(es)?|hits?|push(es)?|follows?)( on)? {pointed}"),
    (Click, r"((?<why>.+) by (click|press|tapp)ing|after (click|press|tapp)ing)( on)? {t}"),
    (Click, r"(clicks?|taps?|press(es)?)( on)? (?<t>(the )?{quote}( \w+)?)(?<why> to [a-z]+.*)"),
    (Scroll, r"scrolls?( down| up)? to {t}"),
    (Hover, r"(hovers?( over| on)?|mouse over) {t}"),
    (Focus, r"focus(es)?( on)? (?<t>the .+|{quote}.*)"),
    (Drag, r"drags?( and drop)? {t} (to|onto|into) {u}"),
    (
        Upload,
        r"(uploads?|attach(es)?) (the files? )?({qs}|no file) (to|in|into|using|with|via) {t}",
    ),
    (TypeSlowly, r"types? {q} (in|into) {t} (key by key|slowly)"),
    (Type, r"types? {v}( (in|into|in to) {t})?"),
    (
        Fill,
        r"(enters?|inputs?|writes?|puts?|pastes?|keys? in|fills?( in)?) (an? \w+ of |the (value|text) )?{v} (in|into|in to|as|for|on) {t}",
    ),
    (Fill, r"(fills?( in| out)?|populates?) {t}( with|:| as) {v}"),
    (Fill, r"(sets?|changes?|updates?) {t} to {v}"),
    (Fill, r"replaces? the (text|value|contents?) (in|of) {t} with {v}"),
    (Fill, r"(fills?( in| out)?|sets?|changes?) {t} (with|to) (?<w>(?-i:[A-Z0-9]).*)"),
    (Fill, r"(enters?|types?) (?<w>(?-i:[A-Z0-9]).*?) (in|into) (?<t>the .+|{quote}.*)"),
    (Fill, r"(in|into|for) {t},? (enter|type|input) {v}"),
    (Fill, r"(enters?|types?|fills? in) {t}:? {q}"),
    (Fill, r"(?<t>name|title) it {q}"),
    (Clear, r"(clears?|empty|empties) {t}|leaves? {u} (empty|blank)"),
    (Search, r"search(es)?( for)? {q}( (in|using|with) {t})?"),
    (SelectNothing, r"select nothing in {t}"),
    (Select, r"{select} (the )?(option )?{qs}( option)? (in|from|for|as) {t}"),
    (Select, r"(in|from|for) {t},? {select} ({qs}|(?<w>(?-i:[A-Z0-9]).*))"),
    (Select, r"{select} {w} (from|in|as) (?<t>the .+|{quote}.*)"),
    (Files, r"choose ({qs}|no file)"),
    (Choose, r"{select} {t}"),
    (Uncheck, r"(un-?checks?|un-?ticks?|deselects?|(turns?|switch(es)?) off|disables?) {t}"),
    (Uncheck, r"(turns?|switch(es)?|toggles?) {t} off"),
    (Check, r"(turns?|switch(es)?|toggles?) {t} on"),
    (Check, r"(checks?|ticks?|(turns?|switch(es)?) on|enables?) {t}"),
    (Submit, r"submits? the form"),
    (
        SignIn,
        r"(?<w>(sign|log) ?(in|on|up)) (as|with( the)?( (?<t>e-?mail( address)?|user ?name))?) {v},? (and|with|using)( the)? password (?<u>{quote})",
    ),
    (Labelled, r"(?<t>[^:]{1,30}): ?(?<w>.+)"),
    (Click, r"({open}|expands?|switch(es)? to) (?<t>.*{quote}.*|the .+ (tab|menu|link|dropdown))"),
];

const ENGLISH_CHECKS: &[(SentenceForm, &str)] = &[
    (CheckCode, r"the recorded check, kept verbatim, passes|this code passes:?"),
    (
        NoErrorAlert,
        r"(an|any other) error alert is not shown|no error( alert| message)?s? ({is} {shown}|appears?)|there (is|are) no error( alert| message)?s?",
    ),
    (UrlPath, r"{address} path {is}{not} {url}"),
    (UrlContains, r"{address} {does}(contains?|includes?|has|have) {v}"),
    (UrlEnds, r"{address} {does}ends? (with|in) {v}"),
    (UrlMatches, r"{address} {does}match(es)? {v}"),
    (UrlIs, r"{address} ({is}{not}|equals|changes to|should equal) {url}"),
    (
        UrlIs,
        r"(the page |the browser )?({is}{not} (redirected to|taken to|sent to|on|at)|redirected to|lands? on|redirects to|navigates to|(stays?|remains?) on) (the )?{url}( page)?",
    ),
    (
        Title,
        r"(the )?(page(['’]s)? |document |tab )title ({is}|reads|equals) {q}|the title ({is}|equals) (?<w>{quote})",
    ),
    (TitleContains, r"(the )?(page(['’]s)? |document |tab )title {does}(contains?|includes?) {q}"),
    (Download, r"(the |a )?(file )?(named )?{q} {is} downloaded"),
    (Idle, r"{t} is no longer busy"),
    (
        PageShows,
        r"(the |an? )?(it|page|screen|((success|error|confirmation) )?(message|toast|notification|banner)) {does}(shows?|says?|contains?|displays?|reads?)( the (text|message))? {q}",
    ),
    (Count, r"{t} (appears|{is} {shown}) ({n} times?|(?<w>once|twice))"),
    (
        Count,
        r"(there (is|are) |(?<u>.+) (has|shows|contains|lists|should have) )(exactly )?{n} (?<t>(table )?rows?|(list )?items?|links?|buttons?|options?|cards?|tabs?)( (in|on) (?<u>the .+))?",
    ),
    (Count, r"(exactly |there are (exactly )?){n} (?<t>{quote} \w+s)( {is} {shown})?"),
    (Selected, r"{t} {is}{not} (selected|active)"),
    (Hidden, r"no {t} ({is} {shown}|appears?)|there {is} no {u}"),
    (
        Hidden,
        r"{t} ({is} (hidden|gone|closed|absent|removed)|(should )?(disappears?|closes?)|goes away|has disappeared|to (disappear|close|be hidden))",
    ),
    (
        Visible,
        r"{t} ({is}{not} {shown}|{does}(appears?|exists?|shows? up|opens?)|to (appear|be visible)|{is}{not} (?<u>in .+))( ((anywhere )?on the (page|screen)|(?<u>(in|within) .+)))?",
    ),
    (Visible, r"({does}sees?|there is) {t}"),
    (Checked, r"{t} {is}{not} (checked|ticked|on)"),
    (Unchecked, r"{t} {is} (unchecked|unticked|off)"),
    (Enabled, r"{t} {is}{not} enabled"),
    (Disabled, r"{t} {is}{not} disabled"),
    (Empty, r"{t} {is} (empty|blank|cleared)"),
    (
        Value,
        r"{t} (should have|has|holds) (the |a )?value( of)? {v}|the value of {u} {is} (?<w>{quote})",
    ),
    (
        HasText,
        r"{t} (should )?(reads?|(has|have) (the )?text|equals?|defaults? to|changes? to|is set to) {v}",
    ),
    (
        Contains,
        r"{t} {does}(contains?|includes?|shows?|says?|displays?|lists?|(has|have)( the| a)? status)( the (text|message))? {v}",
    ),
    (HasText, r"{t} (is set to|defaults to) (?<w>(?-i:[A-Z0-9]).*)"),
    (HasText, r"{t} {is} (?<v>{quote}|[$€£¥]?\d\S*)"),
];

const JAPANESE_ACTIONS: &[(SentenceForm, &str)] = &[
    (Heading, r"結果を確認{する}"),
    (Back, r"(前の(ページ|画面)に|ブラウザで)?戻(る|ります|り|って)"),
    (Reload, r"((ページ|画面)を)?(再読み?込み?|リロード){する}"),
    (Open, r"([^ (]*(ページ|画面) ?\(?)?{url}\)? ?(のページ|ページ)?{開く}"),
    (Home, r"(トップページ|トップ|ホームページ|ホーム画面|トップ画面|アプリ|サイト){開く}"),
    (Sleep, r"{n} ?(?<unit>秒)間?(待つ|待ちます|待機{する})"),
    (Wait, r"{w}(まで|のを|を) ?(待つ|待ちます|待ち|待って|待機{する})"),
    (Accept, r"(確認)?ダイアログを(承認|承諾|許可){する}"),
    (Dismiss, r"(確認)?ダイアログをキャンセル{する}"),
    (Press, r"({t}で ?)?{key} ?(キー)?を{押す}"),
    (DoubleClick, r"{t}をダブルクリック{する}"),
    (RightClick, r"{t}を右クリック{する}"),
    (Click, r"({u}で、?)?{t}を{押す}"),
    (
        Hover,
        r"{t}(をホバー{する}|に(マウス|カーソル|マウスカーソル)を(合わせ|乗せ)(る|ます|て)?|にマウスオーバー{する})",
    ),
    (Drag, r"{t}を{u}(に|へ|まで)ドラッグ(アンドドロップ|&ドロップ)?{する}"),
    (Upload, r"{t}(に|へ|で|から) ?({qs}|(?<w>[!-~]+)) ?を(アップロード|添付){する}"),
    (Fill, r"{t}(に|へ) ?{v} ?(を|と)(入力|記入){する}"),
    (Fill, r"{q} ?(を|と){t}(に|へ)(入力|記入){する}"),
    (Clear, r"{t}(の(入力)?(内容|値))?[をは](クリア|消去|空欄?(のまま)?に){する}"),
    (Search, r"({t}で)?{q} ?(で|を|と)検索{する}"),
    (Select, r"{t}(で|から|に|は)、? ?({qs}|{w}) ?を{選ぶ}"),
    (Choose, r"{t}を{選ぶ}"),
    (Uncheck, r"{t}(の|から)チェックを(外す|外します|外して?)|{u}をオフに{する}"),
    (Check, r"{t}(に|を)チェック(を(入れ|付け|つけ)(る|ます|て)?|{する})|{u}をオンに{する}"),
    (Fill, r"{t}を ?{v} ?に(変更|設定)?{する}"),
    (Click, r"{t}に切り替え(る|ます|て)?"),
    (Scroll, r"{t}までスクロール{する}"),
    (
        SignIn,
        r"(?<t>メール(アドレス)?|ユーザー(名|ID)?) ?{v} ?[、と] ?パスワード ?(?<u>{quote}) ?で(?<w>ログイン|サインイン){する}",
    ),
    (Submit, r"フォームを送信{する}"),
    (Click, r"(?<t>.*{quote}.*|.+(タブ|メニュー|リンク)){開く}"),
];

const JAPANESE_CHECKS: &[(SentenceForm, &str)] = &[
    (NoErrorAlert, r"エラー(メッセージ)?[がは](表示され(ない|ていない|ません)|出?ない|ありません)"),
    (UrlContains, r"URL ?[にがは] ?{v} ?(が含まれ{ある}|を含(む|んでいる))"),
    (
        UrlIs,
        r"URL ?[がは] ?{url} ?(になる|になっている|になります|である|です|となる|のまま(である)?)?",
    ),
    (
        UrlIs,
        r"{url} ?(のページ)?[にへ](遷移|移動|リダイレクト)(する|します|している|される|されている)",
    ),
    (Title, r"(ページの?)?タイトル[がは] ?{q} ?(になる|である|です)?"),
    (TitleContains, r"ページの?タイトルに ?{q} ?が含まれ{ある}"),
    (Download, r"{q} ?がダウンロードされる"),
    (
        Count,
        r"({u}[にの])?{t}[がは] ?{n} ?(件|個|つ|行)(表示され{ある}|ある|あります|になる|である)?",
    ),
    (HasText, r"{t}の初期値[がは] ?{q} ?(になる|になっている|である|です)?"),
    (
        Value,
        r"{t}の値[がは] ?{v} ?(になる|になっている|である|です)?|{u}に ?(?<w>{quote}) ?が入力され(ている|たまま(である)?)",
    ),
    (
        PageShows,
        r"(画面|ページ)上?に、? ?{q} ?(という(メッセージ|テキスト|文言))?[がと]表示され{ある}",
    ),
    (Contains, r"{t}に、? ?{q} ?[がと](表示され|含まれ){ある}"),
    (
        Hidden,
        r"({u}から)?{t}[がは](消える|消えている|消えます|非表示(になる|である)?|閉じる|閉じられる|表示されなくなる|存在しない)",
    ),
    (Visible, r"({u}に、?)?{t}[がはと] ?(表示され{ある}|見える|現れる|出る|開く|存在する)"),
    (Visible, r"({u}には?、?)?{t}[がは] ?(ある|あります|(?<not>ない|ありません))"),
    (HasText, r"{t}[はで]、? ?{q} ?が選択され{ある}"),
    (Unchecked, r"{t}のチェック[がは]外れ(ている|る|た)"),
    (Selected, r"{t}[がは]選択され{ある}"),
    (Checked, r"{t}[がはに](チェックされ|チェックが入っ){ある}"),
    (Enabled, r"{t}[がは]((有効|活性)(になる|になっている|である|です)?|押せる(ようになる)?)"),
    (Disabled, r"{t}[がは]((無効|非活性)(になる|になっている|である|です)?|押せない)"),
    (Empty, r"{t}[がは]空欄?(になる|になっている|である|です)"),
    (HasText, r"{t}[がは] ?{q} ?(になる|になっている|である|です)"),
];

/// Expanded in order, so a fragment may use those listed after it.
const FRAGMENTS: &[(&str, &str)] = &[
    ("{pointed}", r"{t}( holding (?<held>[\w+]+)| at (?<x>[\d.]+), (?<y>[\d.]+))?"),
    (
        "{open}",
        r"(opens?|(go(es|ing)?|heads?)( over)? to|visits?|navigates? to|browses? to|loads?|starts? (at|on|from)|(am|is|are) on)",
    ),
    ("{select}", r"(selects?|chooses?|picks?)"),
    ("{address}", r"(the )?(current |page(['’]s)? |browser )?(url|address)"),
    (
        "{is}",
        r"(is|are|am|becomes?|gets?|remains?|stays?|(should|must|will)( now| still)?(?<never> not| no longer)? be)( now| still)?",
    ),
    ("{not}", r"(?<not> not| no longer|n['’]t)?"),
    (
        "{does}",
        r"((?<none>(does|do|should|must|can)( not|n['’]t)|cannot|no longer) |(should|must|can|will) )?(still |now )?",
    ),
    ("{shown}", r"(visible|shown|displayed|present|listed|open)"),
    (
        "{開く}",
        r"(を(開く|開きます|開いている|開いて|開き|表示{する})|[にへ](アクセス|移動|遷移){する})",
    ),
    ("{押す}", r"(押す|押します|押して?|(クリック|押下|タップ){する})"),
    ("{選ぶ}", r"(選ぶ|選びます|選んで|選び|選択{する})"),
    ("{する}", r"(する|します|してください|して?)?"),
    ("{ある}", r"(る|ます|ている|ています|た|(?<not>ない|ません|ていない|ていません))"),
    ("{t}", r"(?<t>.+?)"),
    ("{u}", r"(?<u>.+?)"),
    ("{w}", r"(?<w>.+?)"),
    ("{n}", r"(?<n>\d+(\.\d+)?|one|two|three|four|five|no)"),
    ("{v}", r"(?<v>{quote}|\S+?)"),
    ("{qs}", r"(?<qs>{quote}((,| and|, and|と|、) ?{quote})*)"),
    ("{q}", r"(?<v>{quote})"),
    ("{url}", r"(?<v>{quote}|(https?://|/|localhost)[!-~]*?)"),
    ("{key}", r"(?<key>{quote}|[A-Za-z0-9+]+|エンター)"),
    ("{quote}", QUOTE),
];

/// Each regex is compiled on first use.
pub type CompiledForms = Vec<(SentenceForm, LazyLock<Regex, Box<dyn Fn() -> Regex + Send>>)>;

pub struct Grammar {
    pub actions: CompiledForms,
    pub checks: CompiledForms,
}

pub static ENGLISH: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(ENGLISH_ACTIONS, ENGLISH_CHECKS));
pub static JAPANESE: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(JAPANESE_ACTIONS, JAPANESE_CHECKS));

impl Grammar {
    fn new(
        actions: &'static [(SentenceForm, &str)],
        checks: &'static [(SentenceForm, &str)],
    ) -> Self {
        let lazily = |(form, source): &'static (SentenceForm, &str)| {
            let compile: Box<dyn Fn() -> Regex + Send> = Box::new(|| compile_form(source));
            (*form, LazyLock::new(compile))
        };
        Self {
            actions: actions.iter().map(lazily).collect(),
            checks: checks.iter().map(lazily).collect(),
        }
    }
}

/// A group name may occur twice in one form, so each gets a numeric suffix: `not_3`.
fn compile_form(source: &str) -> Regex {
    let whole =
        FRAGMENTS.iter().fold(source.to_owned(), |text, (name, part)| text.replace(name, part));
    let mut serial = 0;
    let numbered =
        crate::text::pattern!(r"\(\?<(\w+)>").replace_all(&whole, |found: &regex::Captures| {
            serial += 1;
            format!("(?<{}_{serial}>", &found[1])
        });
    let regex = RegexBuilder::new(&format!("^(?:{numbered})$")).case_insensitive(true).build();
    regex.expect("every form is compiled by a test")
}

#[cfg(test)]
#[test]
fn every_form_compiles() {
    for grammar in [&ENGLISH, &JAPANESE] {
        for (form, regex) in grammar.actions.iter().chain(&grammar.checks) {
            assert!(!regex.is_match(""), "{form:?}");
        }
    }
}
