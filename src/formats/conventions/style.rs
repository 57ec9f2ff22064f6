//! Detects and applies the quotes, semicolons and indentation of the project's own tests.

use tenure_core::text::{js, pattern};

use crate::syntax::snippet;

#[derive(Clone, Debug, PartialEq)]
pub struct CodeStyle {
    quote: char,
    has_semicolons: bool,
    indent: String,
}

impl Default for CodeStyle {
    fn default() -> Self {
        Self { quote: '\'', has_semicolons: true, indent: "  ".to_owned() }
    }
}

impl CodeStyle {
    /// Detects the style from the first of these tests that has an import.
    pub fn detect(mut tests: impl Iterator<Item = String>) -> Self {
        let from_test = |text: String| {
            let import =
                pattern!(r#"(?:from\s*|require\()(['"])[^'"\n]+['"]\)?(;)?"#).captures(&text)?;
            let block = pattern!(r"\{[ \t]*\n+(\t| {2,8})\S").captures(&text);
            let indent = block.map_or("  ".to_owned(), |found| found[1].to_owned());
            let quote = import[1].chars().next()?;
            Some(Self { quote, has_semicolons: import.get(2).is_some(), indent })
        };
        tests.find_map(from_test).unwrap_or_default()
    }

    /// Restyles `test`, which must be in the default style.
    pub fn apply(&self, test: &str) -> String {
        let Some(layout) = snippet::StringLayout::parse(test).filter(|_| *self != Self::default())
        else {
            return test.to_owned();
        };
        let mut styled = test.to_owned();
        for (range, value) in layout.strings.iter().rev().filter(|_| self.quote != '\'') {
            let literal = format!("{0}{1}{0}", self.quote, js::escape_for_quote(self.quote, value));
            styled.replace_range(range.clone(), &literal);
        }
        // Reindenting would change the content of a multi-line template literal.
        if layout.has_multiline_template {
            return styled;
        }
        let lines: Vec<&str> = styled.lines().collect();
        let mut out = String::new();
        for (index, line) in lines.iter().enumerate() {
            let code = line.trim_start_matches(' ');
            let next = lines[index + 1..].iter().map(|it| it.trim()).find(|it| !it.is_empty());
            let would_run_on = next.is_some_and(|next| {
                next.starts_with(['(', '[', '`', '+', '-', '/']) && !next.starts_with("//")
            });
            let bare = code.strip_suffix(';').filter(|_| !self.has_semicolons && !would_run_on);
            let indent = self.indent.repeat((line.len() - code.len()) / 2);
            out += &format!("{indent}{}\n", bare.unwrap_or(code));
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_text_stays_itself_in_any_style(text in r#"[a-b'"`\\;${} \n/*é]{0,12}"#) {
            let style = CodeStyle::detect(["import { test } from \"x\"\ntest(() => {\n\tgo()\n})".to_owned()].into_iter());
            let styled = style.apply(&format!("function f(a: string) {{\n  g(/'/, {});\n}}\n", js::string(&text)));
            prop_assert!(styled.contains("{\n\tg(/'/, \"") && styled.ends_with("\")\n}\n"), "{}", styled);
            let strings = snippet::StringLayout::parse(&styled).unwrap().strings;
            prop_assert_eq!(&strings[0].1, &text);
        }
    }
}
