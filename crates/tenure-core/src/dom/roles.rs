//! Groups ARIA roles into the categories that are used to find and name elements.

use std::collections::HashSet;
use std::sync::LazyLock;

/// What surrounds the content on every page of an app.
pub const PAGE_CHROME: [&str; 4] = ["navigation", "banner", "complementary", "contentinfo"];

/// Holds a value that is typed or picked, so its content is not its name.
pub fn takes_input(role: &str) -> bool {
    matches!(role, "textbox" | "searchbox" | "combobox" | "listbox" | "spinbutton" | "slider")
        || is_checkable(role)
}

pub fn is_checkable(role: &str) -> bool {
    matches!(role, "checkbox" | "radio" | "switch")
}

/// An element that a user interacts with.
pub fn is_control(role: &str) -> bool {
    takes_input(role) || is_clickable(role)
}

/// A control that is activated by a click anywhere in its content.
pub fn is_clickable(role: &str) -> bool {
    matches!(role, "button" | "link" | "tab" | "option") || role.starts_with("menuitem")
}

/// One of many similar records, such as a row.
pub fn is_item(role: &str) -> bool {
    matches!(role, "row" | "listitem" | "article" | "option" | "treeitem")
}

/// A part of a page that is worth naming as the scope of a locator.
pub fn is_region(role: &str) -> bool {
    static REGIONS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        "alert alertdialog banner complementary contentinfo dialog figure form grid group list \
            listbox main menu menubar navigation radiogroup region search status table tablist \
            tabpanel toolbar"
            .split(' ')
            .collect()
    });
    REGIONS.contains(role)
}

/// All roles that `getByRole` supports.
pub fn all() -> impl Iterator<Item = &'static str> {
    "button link textbox heading checkbox combobox option row cell dialog alert alertdialog \
        application article banner blockquote caption code columnheader complementary contentinfo \
        definition deletion directory document emphasis feed figure form generic grid gridcell group \
        img insertion list listbox listitem log main mark marquee math menu menubar menuitem \
        menuitemcheckbox menuitemradio meter navigation none note paragraph presentation progressbar \
        radio radiogroup region rowgroup rowheader scrollbar search searchbox separator slider \
        spinbutton status strong subscript superscript switch tab table tablist tabpanel term time \
        timer toolbar tooltip tree treegrid treeitem"
        .split(' ')
}
