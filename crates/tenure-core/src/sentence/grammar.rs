//! The grammar of a spec's sentences, in the notation of [`super::form`]. The first form that
//! matches, and whose parts make sense, is used. `docs/specs.md` lists them from here.

use std::sync::LazyLock;

use super::form::Form;
use super::words::{Words, is_japanese};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Verb {
    Open, Home, Back, Forward, Reload, Resize, NewTab, SwitchTab, CloseTab, ReturnToTab,
    Click, DoubleClick, RightClick, MiddleClick, Optional, Reveal, Follow, Hover, Focus, Drag, Sort,
    Upload, Files, Press, Type, TypeSlowly, Fill, Labelled, Clear, Search, Select, SelectNothing, SelectNth, SelectNamed, Choose,
    Tick, Untick, Submit, Accept, Dismiss, Answer, Close, SignIn, SignOut,
    Sleep, Wait, Find, Remember, Code, Script, Nothing, Forbidden,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Claim {
    UrlIs, UrlPath, UrlContains, UrlEnds, UrlMatches, Page, SamePage, Title, TitleContains,
    Download, Response, NoConsoleErrors, NoErrorAlert, Code,
    Visible, Hidden, Absent, Shows, Says, Reads, Is, Value, Empty, Options, Count, Times, Only, Order, Position, Compare, Changes,
    Checked, Unchecked, Selected, Enabled, Disabled, Idle, Focused, Valid, Invalid, Required, ReadOnly,
}

/// A meaning, its form, and an example.
pub type Rule<M> = (M, &'static str, &'static str);

#[rustfmt::skip]
pub const PHRASES: &[(&str, &str)] = &[
    ("{is}", "[STILL] (BE | BE_NOT | (MODAL | DO_NOT) [STILL] [NOT] (be | become | remain | stay)) [STILL] [NOT] [STILL]"),
    ("{does}", "[MODAL | DO_NOT | do | does] [STILL] [NOT]"),
    ("{where}", "[SOMEWHERE] [(IN | NEAR) <scope>]"),
    ("{amount}", "[EXACTLY | AT_LEAST | AT_MOST | MORE | FEWER] <number>"),
    ("{address}", "[the] [current | page | page's | browser] (url | address | address bar)"),
    ("{title}", "[the] (page | page's | document | tab | browser tab | browser) title"),
    ("{dialog}", "the [browser | browser's | confirm | confirmation] (dialog | alert | prompt | confirmation | confirm)"),
    ("{how}", "[holding <key> | at <number> , <number>]"),
    ("{する}", "[SURU]"),
    ("{開く}", "(を (HIRAKU | 表示 {する}) | (に | へ) (アクセス | 移動 | 遷移) {する})"),
    ("{押す}", "(OSU | KURIKKU {する})"),
    ("{選ぶ}", "(ERABU | 選択 {する})"),
    ("{いる}", "(IRU | INAI)"),
    ("{が}", "(が | は)"),
];

#[rustfmt::skip]
pub const ACTIONS: &[Rule<Verb>] = { use Verb::*; &[
    (Nothing, "- | confirm success | VERIFY the (result | results | outcome | outcomes)", "Confirm success"),
    (Nothing, "(leave | keep) <words> (as it is | as they are | as is | unchanged | untouched | alone)", "Leave the rest as it is"),
    (Forbidden, "rule out the forbidden states", "Rule out the forbidden states"),
    (Code, r"run (the recorded | this) code [ \( kept verbatim \) ]", "Run this code"),
    (Script, r"run a recorded script on <element> \( kept verbatim \)", r#"Run a recorded script on the "Map" region (kept verbatim)"#),
    (NewTab, "(open | opens) a new tab", "Open a new tab"),
    (SwitchTab, "(switch | switches) to tab <number>", "Switch to tab 2"),
    (CloseTab, "(close | closes) (the [current] tab | tab <number>)", "Close the tab"),
    (ReturnToTab, "return to tab <number> once this one has closed", "Return to tab 1 once this one has closed"),
    (Back, "GO back [to the previous page] | (use | CLICK) [the] (browser | browser's) back button", "Go back"),
    (Forward, "GO forward | (use | CLICK) [the] (browser | browser's) forward button", "Go forward"),
    (Reload, "RELOAD [the PAGE]", "Reload the page"),
    (Resize, "(resize | resizes) the (window | viewport) to <words>", "Resize the window to 800 by 600"),
    (Open, r"OPEN [<words> (PAGE | url | address | site) [at | :] | <words> at] [ \( ] <url> [ \) ] [PAGE | in ARTICLE browser | directly]", "Go to /login"),
    (Home, "OPEN [the] (home page | homepage | start page | front page | app | application | site | website)", "Open the home page"),
    (Sleep, "WAIT [for] <words>", "Wait 2 seconds"),
    (Wait, "WAIT (for | until) <words>", r#"Wait for "Loading" to disappear"#),
    (Accept, "ACCEPT {dialog}", "Accept the dialog"),
    (Dismiss, "DISMISS {dialog}", "Dismiss the dialog"),
    (Answer, "(answer | answers) the (dialog | prompt) with <text>", r#"Answer the prompt with "Ops""#),
    (Close, "(close | closes | DISMISS) <element>", "Close the dialog"),
    (Optional, "CLICK <element> (whenever | if) it (APPEAR | is SHOWN)", r#"Click "Accept cookies" whenever it appears"#),
    (Press, "PRESS [the] <key> [key] [(in | on) <element>]", "Press Enter in the Search field"),
    (DoubleClick, "DOUBLE_CLICK [on] <element> {how}", r#"Double-click "Milk""#),
    (RightClick, "RIGHT_CLICK [on] <element> {how}", r#"Right-click "Milk""#),
    (MiddleClick, "MIDDLE_CLICK [on] <element> {how}", r#"Middle-click the "Help" link"#),
    (Click, "CLICK <element> {how}", r#"Click the Delete button in the row for "Milk""#),
    (Click, "(answer | answers) <element>", "Answer Yes"),
    (Click, "(<purpose> by | after) CLICKING <element>", r#"Save the note by clicking "Save""#),
    (Remember, "REMEMBER <element> [as <word>]", "Remember the Total field as before"),
    (Find, "FIND <element>", r#"Scroll to the "Reviews" heading"#),
    (Hover, "HOVER <element>", r#"Hover over "Account""#),
    (Focus, "(focus | focuses) [on] <element>", "Focus the Email field"),
    (Drag, "(drag | drags) [and drop] <element> (to | onto | into) <element>", r#"Drag "Milk" to "Done""#),
    (Sort, "sort [the <words>] by <element>", "Sort the table by Name"),
    (Upload, "UPLOAD [the (file | files)] (<texts> | no file) (to | in | into | using | with | via) <element>", r#"Upload "cv.pdf" to the Resume field"#),
    (TypeSlowly, "TYPE <text> (in | into) <element> (key by key | slowly)", r#"Type "tea" into "Search" key by key"#),
    (Type, "TYPE <value> [(in | into | in to) <element>]", r#"Type "Ada" into the Name field"#),
    (Fill, "(ENTER | TYPE) <value> (in | into | in to | as | for | on | under) <element>", "Enter ada@example.com in the Email field"),
    (Fill, "FILL <element> (with | : | as) <value>", r#"Fill "Password" with $ADA_PASSWORD"#),
    (Fill, "SET <element> [from <word>] to <value>", "Set the due date to next Friday"),
    (Fill, "replace [the (text | value | content | contents) (in | of)] <element> with <value>", r#"Replace the text in the Title field with "Tea""#),
    (Fill, "(in | into | for) <element> [,] (ENTER | TYPE) <value>", r#"In the Title field, type "Tea""#),
    (Fill, "(ENTER | TYPE) <value>", r#"Enter a unique title, e.g. "Release""#),
    (Fill, "(ENTER | TYPE) <element> [:] <word>", r#"Enter the title "Tea""#),
    (Fill, "(give | gives) it [ARTICLE] <element> [of] <value>", r#"Give it the title "Launch""#),
    (Fill, "(name | title | call) it <word>", r#"Name it "Ops""#),
    (Clear, "CLEAR <element> | (leave | leaves) <element> EMPTY", "Leave the title empty"),
    (Search, "(search | searches) (<text> | [<words>] for <value>) [(in | using | with) <element>]", r#"Search for "Turing""#),
    (SelectNothing, "select nothing in <element>", "Select nothing in the Tags listbox"),
    (SelectNth, "SELECT the ORDINAL (option | one | entry) (in | from | of | for) <element>", "Select the first option in the Size dropdown"),
    (Select, "SELECT [the] [option] (<texts> | <value>) [option] (in | from | for | as | under) <element>", "Select Large from the Size dropdown"),
    (Select, "(in | from | for | under) <element> [,] SELECT (<texts> | <value>)", r#"For Size, choose "Large""#),
    (SelectNamed, "SELECT the <element> <word>", r#"Choose the priority "High""#),
    (Files, "choose (<texts> | no file)", r#"Choose "cv.pdf""#),
    (Choose, "SELECT <element>", r#"Choose "Express""#),
    (Untick, "UNTICK <element> | TURN <element> off", r#"Turn "Newsletter" off"#),
    (Tick, "TICK <element> | TURN <element> on", r#"Tick "I agree""#),
    (Submit, "(submit | submits | save | saves) (the [<word>] form | (the | your) changes | it)", "Submit the form"),
    (SignIn, r"(SIGN_IN | SIGN_UP) [AGAIN] [to <words>] [(at | on) <url>] (as | with | using | \( ) [the] [<element>] <word> [(at | on) <url>] [, | ;] [and | with | using | / | \( ] [the] [password [is | :]] <text> [ \) ]", "Log in as ada with password $ADA_PASSWORD"),
    (SignOut, "SIGN_OUT", "Sign out"),
    (Labelled, "<element> : <value>", "Name: Ada Lovelace"),
    (Follow, "OPEN [the] <element> (PAGE | section)", "Go to the Settings page"),
    (Reveal, "(OPEN | REVEAL) <element>", "Open the Billing tab"),
]};

#[rustfmt::skip]
pub const CHECKS: &[Rule<Claim>] = { use Claim::*; &[
    (Code, "the recorded check , kept verbatim , passes | this code passes", "This code passes"),
    (NoConsoleErrors, "[there BE] no (console | javascript | js) (error | errors) [{is} (SHOWN | logged) | APPEAR | occur] | [there BE] no errors [{is} (SHOWN | logged) | APPEAR] in the [browser] console | the [browser] console SHOW no errors", "There are no console errors"),
    (NoErrorAlert, "(an | any other) error alert is not shown | no (error | errors) [alert | alerts | message | messages] ({is} SHOWN | APPEAR) | there BE no (error | errors) [alert | alerts | message | messages]", "No error is shown"),
    (Response, "[ARTICLE] [<word>] [request | call] [to] <url> [request] {does} (returns | return | answers | responds with | succeeds with | fails with | gets | {is} answered with | has) [ARTICLE] [status [code] | http] <number> [status | response]", "The POST request to /api/orders returns 201"),
    (UrlPath, "{address} path {is} <url>", r#"The URL path is "/cart""#),
    (UrlContains, "{address} {does} SHOW <word>", r#"The URL contains "/orders/""#),
    (UrlEnds, "{address} {does} (end | ends) (with | in) <word>", "The URL ends with /done"),
    (UrlMatches, "{address} {does} (match | matches) <word>", r#"The URL matches "**/orders/*""#),
    (UrlIs, "{address} ({is} | {does} READ) <url>", "The URL should be /cart"),
    (UrlIs, r"[the PAGE] ({is} LED | {does} ARRIVE) [the] [<words> [at | , | \( ] ] <url> [PAGE | \) ]", "You are redirected to /home"),
    (SamePage, "[the PAGE] {is} on the same PAGE | (the PAGE | {address}) (DO_NOT | does NOT) change", "We stay on the same page"),
    (Title, "({title} ({is} | {does} (READ | match | matches)) | the title (is | should be | equals)) <text>", r#"The page title is "Shop""#),
    (TitleContains, "{title} {does} SHOW <text>", r#"The page title contains "Shop""#),
    (Download, "[ARTICLE] [file] [named] <text> {is} downloaded", r#"The file "orders.csv" is downloaded"#),
    (Page, "[the PAGE] ({is} LED | {does} ARRIVE) [the | your] <words> [PAGE] | [the] <words> PAGE ({is} (SHOWN | loaded) | {does} (APPEAR | load | loads))", "You land on the Orders page"),
    (Idle, "<element> is no longer busy", "The table is no longer busy"),
    (Focused, "<element> ({is} focused | {does} (has | have | gets | receives) [the] focus) | [the] focus ({is} (on | in) | {does} (moves | move | returns | goes) [back] to) <element>", "The Email field has the focus"),
    (Options, "<element> {does} SHOW [EXACTLY] [the] (option | options | choices) [:] <list> | the options (in | of) <element> are [EXACTLY] <list>", r#"The Size dropdown has the options "Small" and "Large""#),
    (Order, "<element> {does} SHOW <list> [,] IN_ORDER | <list> ({is} SHOWN | {does} APPEAR) IN_ORDER | ([the] order | <element>) {is} (IN_ORDER | ordered | sorted) [<words> :] [as] [:] <list> | the order {is} <list>", r#"The table lists "Ada", "Bo" and "Cy" in this order"#),
    (Order, "<value> ({is} [SHOWN] | {does} (APPEAR | comes | come)) (before | above) <value> {where}", r#""Ada" comes before "Bo""#),
    (Position, "<value> ({is} [SHOWN] | {does} (APPEAR | comes | come)) ([the] ORDINAL [<word>] | at the top | at the bottom) [AGAIN] [(IN | on) <scope>]", r#""Ada" comes first in the table"#),
    (Only, "only <list> ({is} (SHOWN | left) | {does} (APPEAR | remains | remain)) {where} | <element> {does} ((SHOW | holds) (only | just) | only SHOW) <list> | <list> {is} the only <words> | the only <word> [SHOWN] {is} <list>", "Only Alan Turing is listed"),
    (Times, "<element> (APPEAR | {is} SHOWN) {amount} [time | times]", r#""Sold out" appears twice"#),
    (Count, "(there {is} | <scope> {does} (SHOW | holds)) {amount} <plural> [left] {where} [[, | :] <texts>] | {amount} <plural> [{is} (SHOWN | left | found) | {does} (APPEAR | remain | remains)] {where}", "The table has at least 2 rows"),
    (Compare, "<element> {is} (AT_LEAST | AT_MOST | MORE | FEWER) <word>", "The Total field is greater than 0"),
    (Changes, "<element> {does} [has] (increases | increase | increased | goes up | decreases | decrease | decreased | goes down) by <number> from <text>", "The Total field goes up by 1 from $BEFORE"),
    (Selected, "<element> {is} (selected | active)", "The Billing tab is selected"),
    (Hidden, "no <element> ({is} SHOWN | APPEAR) {where} | there {is} no <element>", r#"There is no "Pay" button"#),
    (Hidden, "<element> ({is} GONE | {does} DISAPPEAR) {where}", "The dialog closes"),
    (Visible, "<element> ({is} SHOWN | {does} APPEAR) {where} [[,] (SHOWING | :) <things>]", r#"The heading "Orders" is visible"#),
    (Visible, "<element> {is} (in | within | on | among | NEAR) <scope> [[,] SHOWING <things>]", "Ada King is in the table"),
    (Visible, "({does} (see | sees | get) | there {is}) <element>", r#"I should see "Saved""#),
    (Visible, "[{is}] asked <element>", r#"You are asked "Delete it?""#),
    (Absent, "<element> {is}", r#""Tea" is listed, but "Milk" is not"#),
    (Checked, "<element> {is} CHECKED", r#""Newsletter" is ticked"#),
    (Unchecked, "<element> {is} UNCHECKED", r#""Newsletter" is off"#),
    (Enabled, "<element> {is} ENABLED", r#"The "Pay" button is enabled"#),
    (Disabled, "<element> {is} DISABLED", r#"The "Pay" button is disabled"#),
    (Empty, "<element> {is} EMPTY", "The Name field is empty"),
    (Invalid, "<element> {is} INVALID", "The Email field is invalid"),
    (Valid, "<element> {is} valid", "The Email field is valid"),
    (Required, "<element> {is} [marked [as]] required", "The Email field is required"),
    (ReadOnly, "<element> {is} (read-only | readonly | read only)", "The Code field is read-only"),
    (Value, "<element> {does} (has | have | holds | hold | keeps) [ARTICLE] value [of] <value> | (the value of <element> | <element> value) {is} <text> | <element> {is} (filled | prefilled | pre-filled) [in] with <value>", r#"The Email field has the value "a@b.example""#),
    (Reads, "<element> ({does} ([has | have] READ | (has | have) [the] text) | {is} set to) <value>", "Length is set to 45 minutes"),
    (Says, "<element> {does} (say | says | warn | warns) [that] <words>", "The log says that ada added a label"),
    (Shows, "<element> {does} (SHOW | holds) [:] <things>", r#"The status shows "3 left""#),
    (Is, "<element> {is} <value>", r#"The Status column in the row for Ada is "Paid""#),
]};

#[rustfmt::skip]
pub const JAPANESE_ACTIONS: &[Rule<Verb>] = { use Verb::*; &[
    (Nothing, "結果を確認 {する}", "結果を確認する"),
    (Back, "[前の (ページ | 画面) に | ブラウザで] (戻る | 戻ります | 戻り | 戻って)", "前のページに戻る"),
    (Reload, "[(ページ | 画面) を] (再読み込み | 再読込 | 再読込み | 再読み込 | リロード) {する}", "ページを再読み込みする"),
    (Open, r"[[<words>] (ページ | 画面) [ \( ] ] <url> [ \) ] [のページ | ページ] {開く}", "/login を開く"),
    (Home, "(トップページ | トップ | ホームページ | ホーム画面 | トップ画面 | アプリ | サイト) {開く}", "トップページを開く"),
    (Sleep, "<words> (MATSU | 待機 {する})", "3秒待つ"),
    (Wait, "<words> (まで | のを | を) (MATSU | 待機 {する})", "「読み込み中」が消えるまで待つ"),
    (Accept, "[確認] ダイアログを (承認 | 承諾 | 許可) {する}", "確認ダイアログを承認する"),
    (Dismiss, "[確認] ダイアログをキャンセル {する}", "ダイアログをキャンセルする"),
    (Close, "<element> を (閉じる | 閉じます | 閉じて)", "ダイアログを閉じる"),
    (Press, "[<element> で] <key> [キー] を {押す}", "Enterキーを押す"),
    (DoubleClick, "<element> をダブルクリック {する}", "「牛乳」をダブルクリックする"),
    (RightClick, "<element> を右クリック {する}", "「牛乳」を右クリックする"),
    (Click, "[<scope> で [、]] <element> を {押す}", "「牛乳」の行の「削除」ボタンをクリック"),
    (Hover, "<element> (をホバー {する} | に (マウス | カーソル | マウスカーソル) を (合わせ | 乗せ) [る | ます | て] | にマウスオーバー {する})", "「メニュー」にマウスを合わせる"),
    (Drag, "<element> を <element> (に | へ | まで) ドラッグ [アンドドロップ | &ドロップ] {する}", "「牛乳」を「完了」にドラッグする"),
    (Upload, "<element> (に | へ | で | から) (<texts> | <word>) を (アップロード | 添付) {する}", "「添付」に「cv.pdf」をアップロードする"),
    (Fill, "<element> (に | へ) <word> (を | と) (入力 | 記入) {する}", "「メール」欄に「a@b.jp」と入力する"),
    (Fill, "<text> (を | と) <element> (に | へ) (入力 | 記入) {する}", "「太郎」を名前欄に入力する"),
    (Clear, "<element> [の [入力] (内容 | 値)] (を | は) (クリア | 消去 | (空 | 空欄) [のまま] に) {する}", "「メモ」を空欄にする"),
    (Search, "[<element> で] <text> (で | を | と) 検索 {する}", "「お茶」で検索する"),
    (Select, "<element> (で | から | に | は) [、] (<texts> | <value>) を {選ぶ}", "「数量」で「2」を選択する"),
    (Choose, "<element> を {選ぶ}", "「速達」を選ぶ"),
    (Untick, "<element> ((の | から) チェックを (外す | 外します | 外して | 外し) | をオフに {する})", "「通知」のチェックを外す"),
    (Tick, "<element> ((に | を) チェック (を (入れ | 付け | つけ) [る | ます | て] | {する}) | をオンに {する})", "「同意する」にチェックを入れる"),
    (Fill, "<element> を <word> に [変更 | 設定] {する}", "「数量」を3に変更する"),
    (Click, "<element> に切り替え [る | ます | て]", "「履歴」タブに切り替える"),
    (Find, "<element> までスクロール {する}", "「レビュー」までスクロールする"),
    (SignIn, "<element> <word> (、 | と) パスワード <text> で (ログイン | サインイン) {する}", "メール「a@b.jp」、パスワード $PW でログインする"),
    (Submit, "フォームを送信 {する}", "フォームを送信する"),
    (Reveal, "<element> {開く}", "「履歴」タブを開く"),
]};

#[rustfmt::skip]
pub const JAPANESE_CHECKS: &[Rule<Claim>] = { use Claim::*; &[
    (NoConsoleErrors, "コンソール [に] エラー {が} (ない | 出ない | ありません)", "コンソールにエラーがない"),
    (NoErrorAlert, "エラー [メッセージ] {が} (表示され INAI | [出] ない | ありません)", "エラーが表示されない"),
    (UrlContains, "url (に | {が}) <word> (が含まれ {いる} | を (含む | 含んでいる))", "URLに「/done」が含まれる"),
    (UrlIs, "url {が} <url> [NARU | のまま [である]]", "URLが /done になる"),
    (UrlIs, "<url> [のページ] (に | へ) (遷移 | 移動 | リダイレクト) (する | します | している | される | されている)", "/done に遷移する"),
    (Title, "[ページ [の]] タイトル {が} <text> [NARU]", "ページのタイトルが「店」になる"),
    (TitleContains, "ページ [の] タイトルに <text> が含まれ {いる}", "ページのタイトルに「店」が含まれる"),
    (Download, "<text> がダウンロードされる", "「a.csv」がダウンロードされる"),
    (Count, "[<scope> (に | の)] <plural> {が} <number> (件 | 個 | つ | 行) [表示され {いる} | ある | あります | になる | である]", "表の行が2件ある"),
    (Reads, "<element> の初期値 {が} <text> [NARU]", "「数量」の初期値は「1」である"),
    (Value, "<element> (の値 {が} <word> [NARU] | に <text> が入力され (ている | たまま [である]))", "「名前」欄の値が「太郎」になる"),
    (Shows, "<element> [上] に [、] <text> [という (メッセージ | テキスト | 文言)] (が | と) (表示され | 含まれ) {いる}", "画面に「完了」と表示される"),
    (Hidden, "[<scope> から] <element> {が} (消える | 消えている | 消えます | 非表示 [になる | である] | 閉じる | 閉じられる | 表示されなくなる | 存在しない)", "「読み込み中」が消える"),
    (Visible, "[<scope> に [、]] <element> ({が} | と) (表示され {いる} | 見える | 現れる | 出る | 開く | 存在する)", "「完了」と表示される"),
    (Visible, "[<scope> に [は] [、]] <element> {が} (ある | あります | [あり] INAI)", "表に「牛乳」がある"),
    (Reads, "<element> (は | で) [、] <text> が選択され {いる}", "「数量」で「2」が選択されている"),
    (Unchecked, "<element> のチェック {が} 外れ IRU", "「通知」のチェックが外れている"),
    (Selected, "<element> {が} 選択され {いる}", "「履歴」タブが選択されている"),
    (Checked, "<element> ({が} | に) (チェックされ | チェックが入っ) {いる}", "「通知」にチェックが入っている"),
    (Enabled, "<element> {が} ((有効 | 活性) [NARU] | 押せる [ようになる])", "「送信」ボタンが有効になる"),
    (Disabled, "<element> {が} ((無効 | 非活性) [NARU] | 押せない)", "「送信」ボタンが無効になっている"),
    (Empty, "<element> {が} (空 | 空欄) NARU", "「メモ」欄が空になる"),
    (Reads, "<element> {が} <text> NARU", "「Ada」の行の状態が「済」になる"),
]};

type Compiled<M> = LazyLock<[Vec<(M, Form)>; 2]>;

pub static ACTION_FORMS: Compiled<Verb> =
    LazyLock::new(|| [JAPANESE_ACTIONS, ACTIONS].map(compile));
pub static CHECK_FORMS: Compiled<Claim> = LazyLock::new(|| [JAPANESE_CHECKS, CHECKS].map(compile));

fn compile<M: Copy>(rules: &[Rule<M>]) -> Vec<(M, Form)> {
    rules.iter().map(|(meaning, source, _)| (*meaning, Form::new(source))).collect()
}

/// An English sentence may name an element in Japanese, so the English forms are always tried.
pub fn forms_for<M>(
    all: &'static Compiled<M>,
    words: &Words,
) -> impl Iterator<Item = &'static (M, Form)> + use<M> {
    all[usize::from(!is_japanese(words.text))..].iter().flatten()
}
