//! A graduated test names its elements twice more: in its steps' titles and in its Markdown spec.

use std::path::PathBuf;

use tenure_core::locator::Locator;
use tenure_core::text::{js, markdown, pattern};

use super::healer::Healer;
use super::repair::Repair;
use crate::syntax::source::Splice;
use crate::sys::files::RealPath;

/// Old words, and new.
type Rewording = (String, String);

impl Healer<'_> {
    /// The edits that keep both true to a repair.
    pub fn followers(&self, repair: &Repair) -> Vec<Splice> {
        self.reworded(repair).filter(|_| repair.opener.is_none()).unwrap_or_default()
    }

    fn reworded(&self, repair: &Repair) -> Option<Vec<Splice>> {
        let splice = &repair.changes().first()?.splice;
        let test = self.witness.sources.get(&splice.file)?;
        let spec = pattern!(r"(?m)^\s*// spec: *(\S.*?)\s*$").captures(&test.text)?;
        let (title, quote, span) = test.step_around(splice.range.start)?;
        let repaired = repair.usage.chain.locator(&self.findings.borrow().changes(None))?;
        // Without "the", which starts some sentences and not others.
        let roles =
            [&*repair.role, "", "button", "link", "textbox", "combobox", "checkbox", "heading"];
        let words = |locator: &Locator, role| locator.phrase(Some(role))[4..].to_owned();
        let mut rewordings: Vec<Rewording> = roles
            .map(|role| (words(&repair.usage.locator, role), words(&repaired, &repair.role)))
            .into();
        // A person's own sentence has only the name, in whichever quotes.
        let name = |locator: &Locator| Some(locator.subject()?.text()?.literal()?.to_owned());
        if let Some((old, new)) = name(&repair.usage.locator).zip(name(&repaired)) {
            let marks = [("\"", "\""), ("「", "」"), ("“", "”"), ("'", "'"), ("the ", " ")];
            rewordings.extend(marks.map(|(open, close)| {
                (format!("{open}{old}{close}"), format!("{open}{new}{close}"))
            }));
        }

        let mut splices = Vec::new();
        let is_action = !repair.usage.is_assertion;
        if let Some((at, (old, new))) = rewordings
            .iter()
            .find_map(|each| Some((title.find(&each.0)?, each)))
            .filter(|_| is_action)
        {
            let start = span.start + js::between(quote, &title[..at]).len();
            let range = start..start + js::between(quote, old).len();
            let is_as_spelled = test.text.get(range.clone()) == Some(&js::between(quote, old));
            splices.extend(is_as_spelled.then(|| Splice {
                file: test.path.clone(),
                range,
                text: js::between(quote, new),
            }));
        }
        let spec = self
            .witness
            .root()
            .join(&spec[1])
            .real()
            .ok()
            .filter(|path| path.starts_with(self.witness.root()));
        let earlier = test.steps_titled(title, span.start);
        splices.extend(spec.and_then(|spec| in_spec(spec, title, earlier, is_action, &rewordings)));
        Some(splices)
    }
}

/// In the step that reads `title`, after `earlier` others that do: its own line, or an expectation's.
fn in_spec(
    file: PathBuf,
    title: &str,
    earlier: usize,
    is_action: bool,
    rewordings: &[Rewording],
) -> Option<Splice> {
    let text = std::fs::read_to_string(&file).ok()?;
    let steps: Vec<_> = pattern!(r"(?m)^(?:[ \t]*\d+[.)]|[-*]) +(.*?)\r?$")
        .captures_iter(&text)
        .filter_map(|found| found.get(1))
        .collect();
    let index = (0..steps.len())
        .filter(|index| markdown::unescaped(steps[*index].as_str()) == title)
        .nth(earlier)?;
    let end = steps.get(index + 1).map_or(text.len(), regex::Match::start);
    let within = if is_action { steps[index].range() } else { steps[index].end()..end };
    let escaped = rewordings.iter().map(|(old, new)| (markdown::inline(old), new));
    let (at, old, new) = escaped
        .into_iter()
        .find_map(|(old, new)| Some((text[within.clone()].find(&old)?, old, new)))?;
    Some(Splice {
        file,
        range: within.start + at..within.start + at + old.len(),
        text: markdown::inline(new),
    })
}
