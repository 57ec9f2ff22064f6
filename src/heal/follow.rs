//! A graduated test names its elements twice more: in its steps' titles and in its Markdown spec.

use std::path::PathBuf;

use super::healer::Healer;
use super::repair::Repair;
use crate::source::Splice;
use crate::text::{js, markdown, pattern};

impl Healer<'_> {
    /// The edits that keep both true to a repair.
    pub fn followers(&self, repair: &Repair) -> Vec<Splice> {
        self.reworded(repair).unwrap_or_default()
    }

    fn reworded(&self, repair: &Repair) -> Option<Vec<Splice>> {
        let splice = &repair.changes().first()?.splice;
        let test = self.witness.sources.get(&splice.file)?;
        let spec = pattern!(r"(?m)^\s*// spec: *(\S.*?)\s*$").captures(&test.text)?;
        let (title, quote, span) = test.step_around(splice.range.start)?;
        let new = repair
            .usage
            .chain
            .locator(&self.findings.borrow().changes(None))?
            .phrase(Some(&repair.role));
        // Without "the", which starts some sentences and not others.
        let roles =
            [&*repair.role, "", "button", "link", "textbox", "combobox", "checkbox", "heading"];
        let olds = roles.map(|role| repair.usage.locator.phrase(Some(role))[4..].to_owned());
        let new = &new[4..];

        let mut splices = Vec::new();
        let is_action = !repair.usage.is_assertion;
        if let Some((at, old)) =
            olds.iter().find_map(|old| Some((title.find(old)?, old))).filter(|_| is_action)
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
            .canonicalize()
            .ok()
            .filter(|path| path.starts_with(self.witness.root()));
        let earlier = test.steps_titled(title, span.start);
        splices.extend(spec.and_then(|spec| in_spec(spec, title, earlier, is_action, &olds, new)));
        Some(splices)
    }
}

/// In the step that reads `title`, after `earlier` others that do: its own line, or an expectation's.
fn in_spec(
    file: PathBuf,
    title: &str,
    earlier: usize,
    is_action: bool,
    olds: &[String],
    new: &str,
) -> Option<Splice> {
    let text = std::fs::read_to_string(&file).ok()?;
    let steps: Vec<_> = pattern!(r"(?m)^[ \t]*\d+\. +(.*?)\r?$")
        .captures_iter(&text)
        .filter_map(|found| found.get(1))
        .collect();
    let index = (0..steps.len())
        .filter(|index| steps[*index].as_str() == markdown::inline(title))
        .nth(earlier)?;
    let end = steps.get(index + 1).map_or(text.len(), regex::Match::start);
    let within = if is_action { steps[index].range() } else { steps[index].end()..end };
    let (at, old) = olds
        .iter()
        .map(|old| markdown::inline(old))
        .find_map(|old| Some((text[within.clone()].find(&old)?, old)))?;
    Some(Splice {
        file,
        range: within.start + at..within.start + at + old.len(),
        text: markdown::inline(new),
    })
}
