//! Detects selectors that Playwright or the browser is sure to reject. Doubtful ones pass.

use super::reader::Reader;

#[derive(Debug, PartialEq, Eq)]
pub enum InvalidSelector {
    Syntax(String),
    /// An unknown selector engine, which a project may have registered.
    UnknownEngine(String),
}

pub fn check(selector: &str) -> Result<(), InvalidSelector> {
    let mut reader = Reader::new(selector);
    reader.steps();
    reader.problem.map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_pattern_is_judged_as_javascript_would() {
        for selector in ["text=/(/", "text=/a/b", "role=link[level=1][name=/a{2,1}/]"] {
            assert!(matches!(check(selector), Err(InvalidSelector::Syntax(_))), "{selector}");
        }
        for selector in [r"text=/(?<!a)(b)\1{/i", "text=/(", r#"role=link[name=/["\]]/]"#] {
            assert_eq!(check(selector), Ok(()), "{selector}");
        }
    }

    #[test]
    fn a_selector_that_nests_too_deeply_to_be_read_passes() {
        assert_eq!(check(&format!("{}a{}", ":is(".repeat(50_000), ")".repeat(50_000))), Ok(()));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_text_gets_an_answer(selector in r#"(xpath=|role=|//)?([a-cé1#.:\[\]()"'\\/=*,+~> -]|>>|:is\(|:lang\(){0,24}"#) {
            prop_assert_eq!(check(&format!(" {selector} ")), check(&selector));
        }
    }
}
