//! Every preference between locators: the order in which new ones are generated, and the costs by
//! which revisions of an old one are ranked.

/// The containers that a locator starts from, nearest first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Page,
    /// The row that contains a value that the flow typed.
    TypedRow,
    /// Rows, dialogs, forms and landmarks.
    Semantic,
    /// Containers with a test id, and the hosts of shadow roots.
    WithTestId,
    /// The container that includes the caption of an unnamed control.
    WithCaption,
    /// Containers with an id or a class.
    WithCss,
    /// Containers that only their structure and text identify.
    Structural,
}

/// How a locator names the element itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// Role and name, label, placeholder, text, alt text or title, in that order.
    Text,
    /// Unlike roles, texts and labels also match in closed menus and hidden templates.
    VisibleText,
    Title,
    TestId,
    TestIdAndText,
    Role,
    /// The role, if it is that of a control.
    ControlRole,
    /// A row that has cells, unlike the header's.
    BodyRow,
    AfterCaption,
    Css,
    CssAndText,
    Tag,
}

/// Each container of the scope is tried with each of the forms, before the next tier.
pub type Tier = (Scope, &'static [Form]);

pub const FOR_ELEMENT: &[Tier] = &[
    (Scope::TypedRow, &[Form::Text]),
    (Scope::Page, &[Form::Text]),
    (Scope::Semantic, &[Form::Text]),
    (Scope::Page, &[Form::TestId, Form::VisibleText, Form::TestIdAndText]),
    (Scope::Semantic, &[Form::TestId]),
    (Scope::WithTestId, &[Form::Text, Form::TestId, Form::Role]),
    (Scope::WithCaption, &[Form::Role]),
    (Scope::Semantic, &[Form::ControlRole]),
    (Scope::Page, &[Form::Role]),
    (Scope::Semantic, &[Form::Role]),
    (Scope::WithCss, &[Form::Text, Form::TestId, Form::Role]),
    (Scope::Page, &[Form::AfterCaption, Form::Css, Form::CssAndText]),
    (Scope::Semantic, &[Form::Css]),
    (Scope::Structural, &[Form::Text, Form::TestId, Form::Role, Form::Css]),
    (Scope::Semantic, &[Form::Tag]),
];

pub const FOR_LIST: &[Tier] = &[
    (Scope::Semantic, &[Form::Role, Form::TestId]),
    (Scope::WithTestId, &[Form::Role, Form::TestId]),
    (Scope::Page, &[Form::Role, Form::TestId]),
    (Scope::Semantic, &[Form::BodyRow]),
    (Scope::WithTestId, &[Form::BodyRow]),
    (Scope::Page, &[Form::BodyRow]),
];

/// The title goes first, because frames often share a test id.
pub const FOR_FRAME: &[Tier] = &[
    (Scope::Page, &[Form::Title, Form::TestId, Form::Css, Form::Tag]),
    (Scope::Semantic, &[Form::Title, Form::TestId, Form::Css, Form::Tag]),
];

/// What counts against a locator. Costs are compared within each group below, where one outweighs
/// any number of the lower ones. Among equal costs, the order of generation decides.
pub mod cost {
    // Locators that were verified on the page, or that assert a text.
    /// It has a CSS or XPath selector, where roles are preferred.
    pub const SELECTOR: usize = 4;
    /// A new locator matches further elements, and relies on the first being taken.
    pub const SEVERAL_MATCHES: usize = 2;
    /// A new locator has only a tag and classes where the old one had a text.
    pub const CLASS_FOR_TEXT: usize = 1;

    // Relaxations of the old locator, for each occurrence.
    pub const DROPPED_ATTRIBUTE: usize = 10_000;
    pub const CHANGE: usize = 100;
    /// A change drops a constraint instead of rewriting it. Dropping a whole step counts twice.
    pub const DROP: usize = 1;

    // Proposals.
    /// It no longer requires a state, such as `.active`.
    pub const LOST_STATE: usize = 4;
    /// Its scope is an unnamed list, group or table, of which the page may gain another.
    pub const WEAK_SCOPE: usize = 2;
    /// It is another kind of call, so its text cannot be edited where it is defined.
    pub const OTHER_CALL: usize = 1;

    /// The sum of the costs that apply.
    pub fn total(costs: &[(usize, bool)]) -> usize {
        costs.iter().filter(|(_, applies)| *applies).map(|(cost, _)| cost).sum()
    }
}
