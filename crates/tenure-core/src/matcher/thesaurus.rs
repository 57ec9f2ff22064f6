//! A thesaurus of common UI words in English and Japanese. Each line has a canonical term followed
//! by its synonyms. A word that is not listed has no synonyms.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::Words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordClass {
    /// Grammar and politeness.
    Filler,
    /// How a field asks to be filled. On a button, it is an action.
    Prompt,
    /// The type of value that a field takes. A label may include or omit it.
    ValueType,
    /// A word that makes it a different control: "Send test" is not "Send".
    Qualifier,
    Action,
    Noun,
}

const FILLERS: &str = "
    this|this item|this product|この商品|that|these|our|is|are|be|of|for|as|i|me|it|e|g|tab|page|を|の|に|へ|で|が|は|と|ご|お|する|します|して|ください|下さい|この|こちら|内容|今すぐ|ボタン|欄";

const PROMPTS: &str = "
    select|choose|pick|選択|選ぶ|選んで
    type|fill in|specify|provide|入力|記入|指定
    use|want|would like|include|希望|利用|使う
    required|optional|必須|任意";

const VALUE_TYPES: &str = "
    name|名|名前|名称|お名前
    number|num|nr|count|番号|数
    code|コード
    id|identifier
    method|option|方法
    value|値
    combobox|dropdown|picker|selector|autocomplete|checkbox|field|box";

const QUALIFIERS: &str = "
    not|no|don|never|without|off|none|ない|しない|なし|不要|非|未|不
    all|every|everything|bulk|すべて|全て|一括
    test|trial|demo|テスト|お試し
    draft|下書き
    template|テンプレート
    later|あとで|後で
    only|のみ
    copy|cc|bcc|duplicate|コピー|複製
    preview|プレビュー
    other|another|alternate|alternative|secondary|second|backup|fallback|recovery|additional|extra|予備|別
    old|current|旧|現在
    first|given
    last|family|surname|姓
    from|since|から
    until|まで
    start|begin|開始
    end|finish|終了
    min|minimum|最小
    max|maximum|最大
    billing|請求
    guest|ゲスト
    admin|administrator|管理者
    advanced
    quick
    forgot|reset|リセット";

const ACTIONS: &str = "
    signin|ログイン|サインイン|ログオン
    signout|ログアウト|サインアウト
    signup|join|新規登録|会員登録|新規会員登録|アカウントを作成|アカウント作成
    search|find|look up|lookup|query|q|検索|探す|さがす
    add|put|追加|入れる
    create|new|作成|新規|新規作成|新しい
    edit|modify|編集|修正
    delete|削除|消去
    save|save changes|保存|変更を保存
    send|submit|送信|送る|提出
    next|continue|proceed|次へ|続ける|続行|進む
    back|go back|previous|戻る|前へ
    cancel|キャンセル|取消|取り消す|やめる
    close|dismiss|閉じる
    confirm|確認|確定
    apply|適用
    clear|クリア
    run|execute|実行
    refresh|reload|再読み込み
    upload|アップロード
    download|ダウンロード
    export|エクスポート
    import|インポート
    subscribe|購読
    checkout|レジ|購入手続き
    buy|purchase|購入|買う
    placeorder|place order|confirm order|complete order|submit order|注文する|注文を確定|注文確定
    view|see|show|見る|表示
    detail|see more|view more|learn more|read more|more info|more information|more details|詳細|詳しく|くわしく";

const NOUNS: &str = "
    email|mail|メール|メールアドレス|電子メール
    password|passcode|passphrase|パスワード
    username|user id|signin id|signin name|account name|ユーザー名|ユーザ名|ユーザー id|ログイン id
    user|ユーザー|ユーザ
    account|アカウント
    phone|電話|電話番号
    address|addr|住所
    postcode|post code|postal code|zip|zip code|zipcode|郵便番号
    city|town|市区町村
    country|国
    company|organization|organisation|会社|企業
    date|日付
    title|タイトル
    subject|件名
    description|describe|desc|説明
    comment|note|remark|memo|コメント|備考|メモ
    message|メッセージ
    keyword|term|キーワード
    product|item|goods|catalog|catalogue|商品|製品|アイテム
    spec|specification|仕様|スペック
    review|レビュー|口コミ|お客様の声
    category|カテゴリ|カテゴリー
    price|価格|値段
    quantity|数量|個数
    size|サイズ
    color|colour|色|カラー
    cart|trolley|shopping cart|カート|かご|カゴ|買い物かご|バスケット|バッグ|ショッピングカート
    order|注文
    coupon|voucher|promo|クーポン
    gift|ギフト
    wrap|wrapping|包装|ラッピング
    shipping|delivery|配送|お届け
    payment|支払い|支払
    favorite|favourite|お気に入り
    newsletter|メールマガジン|メルマガ|ニュースレター
    help|support|faq|docs|documentation|ヘルプ
    setting|preference|設定
    source|origin|src|ソース|転送元|接続元
    destination|target|dest|転送先|接続先
    connection|connector|接続|コネクション
    table|テーブル
    database|db|データベース";

/// The most words, or Japanese characters, in one phrase.
pub const MAX_PHRASE_LENGTH: usize = 10;

/// The canonical term and class of a phrase whose words are joined by spaces.
pub fn lookup(spelling: &str) -> Option<(&'static str, WordClass)> {
    static ALL: LazyLock<HashMap<String, (&str, WordClass)>> = LazyLock::new(|| {
        let tables = [
            (FILLERS, WordClass::Filler),
            (PROMPTS, WordClass::Prompt),
            (VALUE_TYPES, WordClass::ValueType),
            (QUALIFIERS, WordClass::Qualifier),
            (ACTIONS, WordClass::Action),
            (NOUNS, WordClass::Noun),
        ];
        let mut all = HashMap::new();
        for (table, class) in tables {
            for line in table.trim().lines().map(str::trim) {
                let meaning = line.split('|').next().unwrap_or(line);
                for spelling in line.split('|') {
                    let key = Words::from_text(spelling).iter().collect::<Vec<_>>().join(" ");
                    all.entry(key).or_insert((meaning, class));
                }
            }
        }
        all
    });
    ALL.get(spelling).copied()
}
