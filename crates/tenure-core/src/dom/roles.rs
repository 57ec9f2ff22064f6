//! What kinds of ARIA role there are, as far as finding and naming elements goes.

/// Holds a value that is typed or picked, so its content is not its name.
pub fn takes_input(role: &str) -> bool {
    matches!(role, "textbox" | "searchbox" | "combobox" | "listbox" | "spinbutton" | "slider")
        || is_tickable(role)
}

pub fn is_tickable(role: &str) -> bool {
    matches!(role, "checkbox" | "radio" | "switch")
}

/// Something a person operates.
pub fn is_control(role: &str) -> bool {
    takes_input(role) || is_pressable(role)
}

/// A control that a click on any part of its content operates.
pub fn is_pressable(role: &str) -> bool {
    matches!(role, "button" | "link" | "tab" | "option") || role.starts_with("menuitem")
}

/// One of many like records.
pub fn is_item(role: &str) -> bool {
    matches!(role, "row" | "listitem" | "article" | "option" | "treeitem")
}

/// A part of a page that is worth naming as the scope of a locator.
pub fn is_region(role: &str) -> bool {
    const REGIONS: [&str; 24] = [
        "alert",
        "alertdialog",
        "banner",
        "complementary",
        "contentinfo",
        "dialog",
        "figure",
        "form",
        "grid",
        "group",
        "list",
        "listbox",
        "main",
        "menu",
        "menubar",
        "navigation",
        "radiogroup",
        "region",
        "search",
        "status",
        "table",
        "tablist",
        "tabpanel",
        "toolbar",
    ];
    REGIONS.contains(&role)
}

/// Those that `getByRole` can find.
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
