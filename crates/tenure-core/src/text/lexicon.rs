//! Word lists, read from the files in `lexicon/`, which describe the format and each list. A list
//! has the words of every language, and is parsed when it is first used.

use std::collections::HashSet;
use std::fmt;
use std::sync::OnceLock;

/// To add a language, add its file here.
const FILES: &[&str] = &[
    include_str!("../../lexicon/en.txt"),
    include_str!("../../lexicon/ja.txt"),
    include_str!("../../lexicon/de.txt"),
    include_str!("../../lexicon/es.txt"),
    include_str!("../../lexicon/fr.txt"),
    include_str!("../../lexicon/ko.txt"),
    include_str!("../../lexicon/pt.txt"),
    include_str!("../../lexicon/ru.txt"),
    include_str!("../../lexicon/zh.txt"),
    include_str!("../../lexicon/markup.txt"),
];

macro_rules! lists {
    ($($name:ident)*) => {
        $(pub static $name: WordList = WordList::new(stringify!($name));)*

        #[cfg(test)]
        static ALL: &[&WordList] = &[$(&$name),*];
    };
}

lists! {
    ABOUT_PASSWORD ABSENCE ANNOUNCEMENT_CLASS ARIA_STATE ARTICLE ASSERTED_ERROR BANNER_ANSWER
    BANNER_TOPIC BARE_FIELD_NOTE BROKEN_LABEL CODE_BOX COMMON CONFIRMING CONJUNCTION CONNECTIVE
    CONTROL_SUFFIX CREDENTIAL_PREFIX CURRENCY DATE DESTROYING DIALOG DISMISSAL ELEMENT_KIND
    EQUIVALENT_LABEL ERROR ERROR_CLASS FAILURE_STATE FIELD_NOTE FILLER GENERATED_PREFIX
    IDENTIFYING_ATTRIBUTE LAYOUT MAYBE_PAYING MAYBE_WRITING MONTH NAME_PREFIX NATIVE_DIALOG_BUTTON
    NEGATION NOISE NO_ERROR NUMBER_LABEL ORDINAL_SUFFIX PASSWORD PASSWORD_ABBREVIATION
    PASSWORD_CONNECTIVE PAYING PLACEHOLDER_PASSWORD POPUP PROGRESS PUBLIC_VARIABLE REJECTION
    RETURNING SEARCH SECRET SECRET_FIELD SECRET_LINK SIGN_IN SIGN_UP SPELLING STATE TELEMETRY
    TEST_ID_ATTRIBUTE TOOLTIP_CLASS UNIT UNSTABLE_CLASS USERNAME UTILITY_CLASS WEAK_CLAIM WEEKDAY WRITING
    WRONG
}

pub struct WordList {
    name: &'static str,
    groups: OnceLock<Vec<Vec<&'static str>>>,
    set: OnceLock<HashSet<&'static str>>,
}

impl WordList {
    const fn new(name: &'static str) -> Self {
        Self { name, groups: OnceLock::new(), set: OnceLock::new() }
    }

    /// The entries of each line.
    pub fn groups(&self) -> &[Vec<&'static str>] {
        self.groups.get_or_init(|| FILES.iter().flat_map(|file| parse(file, self.name)).collect())
    }

    pub fn entries(&self) -> Vec<&'static str> {
        self.groups().concat()
    }

    pub fn contains(&self, word: &str) -> bool {
        self.set.get_or_init(|| self.entries().into_iter().collect()).contains(word)
    }

    /// A regex group that matches any entry as a whole word, in scripts that separate their words.
    pub fn whole_words(&self) -> String {
        let bounded = |entry: &str| {
            let boundary = if entry.contains(super::is_cjk) { "" } else { r"\b" };
            format!("{boundary}(?:{entry}){boundary}")
        };
        format!("(?-x:{})", self.entries().into_iter().map(bounded).collect::<Vec<_>>().join("|"))
    }
}

/// A regex group that matches any entry. Its spaces count even inside a `(?x)` pattern.
impl fmt::Display for WordList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "(?-x:{})", self.entries().join("|"))
    }
}

pub(crate) fn parse<'a>(file: &'a str, name: &str) -> Vec<Vec<&'a str>> {
    let mut groups = Vec::new();
    let mut is_in_list = false;
    for line in file.lines().filter(|line| !matches!(line.trim().chars().next(), None | Some('#')))
    {
        if !line.starts_with(' ') {
            is_in_list = line.strip_suffix(':') == Some(name);
        } else if is_in_list {
            groups.push(line.trim().split(", ").collect());
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use regex::Regex;

    use super::*;

    #[test]
    fn the_files_and_the_code_name_the_same_lists() {
        let lines = FILES.iter().flat_map(|file| file.lines());
        let headings = lines.filter(|line| !line.is_empty() && !line.starts_with([' ', '#']));
        let declared: HashSet<String> = ALL.iter().map(|list| format!("{}:", list.name)).collect();
        assert_eq!(headings.map(str::to_owned).collect::<HashSet<_>>(), declared);
    }

    #[test]
    fn every_list_is_a_regex_that_needs_some_text() {
        for list in ALL {
            assert!(!Regex::new(&list.to_string()).unwrap().is_match(""), "{}", list.name);
            assert!(!list.entries().iter().any(|entry| entry.ends_with(',')), "{}", list.name);
        }
    }

    #[test]
    fn lists_with_a_shape_keep_it() {
        assert_eq!(MONTH.groups().len() % 12, 0);
        assert_eq!(Regex::new(&format!("{NUMBER_LABEL}{CURRENCY}")).unwrap().captures_len(), 1);
    }

    #[test]
    fn the_regex_in_generated_tests_does_not_change() {
        let released = "error|fail|invalid|incorrect|wrong|denied|unable|could not";
        assert_eq!(ASSERTED_ERROR.entries().join("|"), released);
    }

    #[test]
    fn only_scripts_with_spaces_have_word_boundaries() {
        let returning = Regex::new(&RETURNING.whole_words()).unwrap();
        assert!(returning.is_match("go back") && returning.is_match("一覧に戻る"));
        assert!(!returning.is_match("feedback"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_list_is_read_as_it_was_written(
            groups in prop::collection::vec(prop::collection::vec("[a-c語]([ :,#]?[a-c]){0,3}", 1..4), 0..4)
        ) {
            let lines: String = groups.iter().map(|group| format!("  {}\n\n# A:\n", group.join(", "))).collect();
            let file = format!("AB:\n  before\nA:\n{lines}B:\n  after");
            prop_assert_eq!(parse(&file, "A"), groups);
        }
    }
}
