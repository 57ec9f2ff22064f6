//! Updates a graduated test's step titles and Markdown spec when a repair renames an element.

use std::path::PathBuf;

use tenure_core::locator::Locator;
use tenure_core::text::{js, markdown, pattern};

use super::healer::Healer;
use super::state::Repair;
use crate::syntax::source::Splice;
use crate::sys::files::RealPath;

/// The old text and the new text.
type Rewording = (String, String);

impl Healer<'_> {
    /// The edits that keep the step title and the spec in line with a repair.
    pub fn prose_edits(&self, repair: &Repair) -> Vec<Splice> {
        self.reword_title_and_spec(repair).filter(|_| repair.steps.is_none()).unwrap_or_default()
    }

    fn reword_title_and_spec(&self, repair: &Repair) -> Option<Vec<Splice>> {
        let splice = &repair.changes().first()?.splice;
        let test = self.context.sources.get(&splice.file)?;
        let spec = pattern!(r"(?m)^\s*// spec: *(\S.*?)\s*$").captures(&test.text)?;
        let (title, quote, span) = test.enclosing_step(splice.range.start)?;
        let repaired = repair.call.chain.locator(&self.state().changes())?;
        // Without "the", which starts some sentences and not others.
        let roles =
            [&*repair.role, "", "button", "link", "textbox", "combobox", "checkbox", "heading"];
        let words = |locator: &Locator, role| locator.describe(Some(role))[4..].to_owned();
        let mut rewordings: Vec<Rewording> = roles
            .map(|role| (words(&repair.call.locator, role), words(&repaired, &repair.role)))
            .into();
        // A handwritten sentence has only the name, in any style of quotes.
        let name = |locator: &Locator| Some(locator.subject()?.text()?.literal()?.to_owned());
        if let Some((old, new)) = name(&repair.call.locator).zip(name(&repaired)) {
            let marks = [("\"", "\""), ("「", "」"), ("“", "”"), ("'", "'"), ("the ", " ")];
            rewordings.extend(marks.map(|(open, close)| {
                (format!("{open}{old}{close}"), format!("{open}{new}{close}"))
            }));
        }

        let mut splices = Vec::new();
        let is_action = !repair.call.is_assertion;
        let in_title = rewordings.iter().find_map(|each| Some((title.find(&each.0)?, each)));
        if is_action && let Some((at, (old, new))) = in_title {
            let [head, old, new] =
                [&title[..at], old, new].map(|it| js::escape_for_quote(quote, it));
            let start = span.start + head.len();
            let range = start..start + old.len();
            if test.text.get(range.clone()) == Some(&old) {
                splices.push(Splice { file: test.path.clone(), range, text: new });
            }
        }
        let root = self.context.root();
        if let Some(spec) = root.join(&spec[1]).real_path().ok().filter(|it| it.starts_with(root)) {
            let earlier = test.count_steps_titled(title, span.start);
            splices.extend(spec_edit(spec, title, earlier, is_action, &rewordings));
        }
        Some(splices)
    }
}

/// Edits the spec's step named `title`, skipping `earlier` steps with the same title. The edit is
/// in the step's own line for an action, and in its expectations otherwise.
fn spec_edit(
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
        .filter(|index| markdown::unescape(steps[*index].as_str()) == title)
        .nth(earlier)?;
    let end = steps.get(index + 1).map_or(text.len(), regex::Match::start);
    let within = if is_action { steps[index].range() } else { steps[index].end()..end };
    rewordings.iter().find_map(|(old, new)| {
        let [old, new] = [old, new].map(|text| markdown::escape_inline(text));
        let start = within.start + text[within.clone()].find(&old)?;
        Some(Splice { file: file.clone(), range: start..start + old.len(), text: new })
    })
}
