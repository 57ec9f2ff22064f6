//! Finds the scenarios and their lines in Markdown as people type it.
//!
//! It goes line by line, since a CommonMark parser takes the expectations of Playwright's own
//! plans, which are indented too little, for a continuation of their step.

use tenure_core::text::{markdown, pattern};

use super::line::{Part, is_check, is_remark, is_step, labelled, marker, part_of};
use super::{Exact, Item, Scenario, Spec, Step};

#[derive(Default)]
struct Section {
    level: usize,
    part: Part,
    /// It has a numbered list, a table of steps, or a label that announces steps.
    is_declared: bool,
    scenario: Scenario,
}

#[derive(Default)]
struct Reader {
    spec: Spec,
    sections: Vec<Section>,
    definitions: std::collections::HashMap<String, String>,
    part: Part,
    /// The indentation of the last step.
    margin: usize,
    /// Whether a plain line goes on with the last item.
    is_in_item: bool,
    /// The last item was a bulleted expectation.
    was_bullet: bool,
    /// The columns of a table's steps and expectations.
    columns: Option<[Option<usize>; 2]>,
}

/// The error is the line of a code block that is never closed, and would swallow all after it.
pub fn read(text: &str) -> Result<Spec, usize> {
    let unprinted = pattern!(r"(?ms)\A\s*^---[ \t]*\n\w+:.*?^---[ \t]*$|^[ \t]*<!--.*?-->");
    let text = unprinted
        .replace_all(text, |found: &regex::Captures| "\n".repeat(found[0].matches('\n').count()));
    let mut reader = Reader { sections: vec![Section::default()], ..Reader::default() };
    let mut lines = text.lines().zip(1..).peekable();
    while let Some((line, number)) = lines.next() {
        if let Some(fence) = pattern!(r"^(\s*)(`{3,}|~{3,})[^`]*$").captures(line) {
            let mut code = Vec::new();
            loop {
                let (line, _) = lines.next().ok_or(number)?;
                if line.trim_start().starts_with(&fence[2]) {
                    break;
                }
                code.push(line.strip_prefix(&fence[1]).unwrap_or(line));
            }
            reader.add_code(code.join("\n"));
        } else if let Some((label, statement)) = Exact::defined_in(line) {
            reader.definitions.insert(label, statement);
        } else if let Some(found) =
            pattern!(r"^ {0,3}(#{1,6})(?:[\s　]+|([^\x00-\x7f]))(.*?)(?: +#+)?\s*$").captures(line)
        {
            let first = found.get(2).map_or("", |first| first.as_str());
            reader.heading(found[1].len(), &format!("{first}{}", &found[3]), number);
        } else if let Some((rule, _)) = lines.next_if(|(next, _)| {
            pattern!(r"^(={3,}|-{3,})\s*$").is_match(next)
                && !line.trim().is_empty()
                && !reader.is_in_item
                && marker(line).is_none()
        }) {
            reader.heading(if rule.starts_with('=') { 1 } else { 2 }, line.trim(), number);
        } else {
            reader.line(line, number);
        }
    }
    Ok(reader.finish())
}

fn item(text: &str, line: usize) -> Item {
    let text = pattern!(r#"\s+<!--[^"]*-->\s*$"#).replace(text, "");
    Item {
        line,
        text: markdown::unescaped(&text),
        source: text.into_owned(),
        exact: None,
        code: None,
    }
}

impl Reader {
    fn section(&mut self) -> &mut Section {
        let last = self.sections.len() - 1;
        &mut self.sections[last]
    }

    fn heading(&mut self, level: usize, title: &str, line: usize) {
        (self.is_in_item, self.columns) = (false, None);
        let numbering = pattern!(
            r"(?i)^(\d+(\.\d+)*\.?\s+|\d+(\.\d+)*[.．]|(scenario|test( case)?|シナリオ) ?\d*[:：]\s*)"
        );
        let title = markdown::unescaped(numbering.replace(title, "").trim_matches(['*', ' ']));
        self.part = part_of(title.trim_end_matches([':', '：'])).unwrap_or_default();
        if matches!(self.part, Part::Steps | Part::Expectations) {
            return self.section().is_declared = true;
        }
        if level == 1 && self.spec.title.is_none() {
            self.spec.title = Some(title.clone());
        }
        let mut deepest = level;
        let mut above = self.sections.iter().rev().filter(|section| {
            section.level < deepest && {
                deepest = section.level;
                true
            }
        });
        let parent = above.next().map(|parent| &parent.scenario);
        let is_generic = |title: &&String| {
            pattern!("(?i)^((test )?(scenarios|cases)|tests|(テスト)?(シナリオ|ケース))?$")
                .is_match(title)
        };
        let scenario = Scenario {
            suite: parent.map(|parent| &parent.title).filter(|title| !is_generic(title)).cloned(),
            seed: parent.and_then(|parent| parent.seed.clone()),
            title,
            line,
            ..Scenario::default()
        };
        self.sections.push(Section { level, part: self.part, is_declared: false, scenario });
    }

    fn line(&mut self, line: &str, number: usize) {
        let listed = marker(line);
        let text = listed.map_or(line.trim(), |item| item.2);
        if line.trim_start().starts_with('|') {
            return self.row(line, number);
        }
        self.columns = None;
        let has_steps = !self.section().scenario.steps.is_empty();
        if text.is_empty() || text.starts_with('>') || pattern!(r"^[-*_ ]{3,}$").is_match(line) {
            return self.is_in_item = false;
        }
        let label = labelled(text);
        let part = label.and_then(|(label, rest)| Some((part_of(label)?, rest)));
        let is_gherkin =
            pattern!(r"^\**((Given|When|Then|And|But)\b|前提 |もし |かつ |ならば )").is_match(text);
        match (label, part) {
            (Some((name, path)), _) if pattern!("(?i)^(seed|file)$").is_match(name) => {
                let scenario = &mut self.section().scenario;
                let place = if name.eq_ignore_ascii_case("seed") {
                    &mut scenario.seed
                } else {
                    &mut scenario.file
                };
                *place = Some((path.trim_matches(['`', ' ']).to_owned(), number));
            }
            (Some(("Scenario" | "シナリオ", title)), _) if listed.is_none() => {
                self.heading(6, title, number)
            }
            (_, Some((part, ""))) => {
                (self.part, self.is_in_item) = (part, false);
                self.section().is_declared |= matches!(part, Part::Steps | Part::Expectations);
            }
            (_, Some((Part::Expectations, rest))) if self.part != Part::Prose => {
                self.expect(rest, number)
            }
            // Among steps, `Description: Blue` is a field and its value.
            (Some((name, _)), Some((Part::Prose, _)))
                if listed.is_none() || !has_steps || is_remark(name) =>
            {
                self.prose(text)
            }
            _ if self.part == Part::Prose && !self.resumes(listed) => self.prose(text),
            _ if let Some(claim) = text.strip_prefix(['→', '⇒']) => {
                self.expect(claim.trim(), number)
            }
            _ => match listed {
                Some((indent, is_numbered, _)) => self.add(text, number, indent, is_numbered),
                None if is_gherkin && (is_step(text) || has_steps) => {
                    self.add(text, number, 0, true)
                }
                None if has_steps && !line.starts_with([' ', '\t']) && is_check(text) => {
                    self.add(text, number, 0, false)
                }
                None if self.is_in_item && (line.starts_with([' ', '\t']) || !is_step(text)) => {
                    self.wrap(text)
                }
                None if self.part != Part::Open || is_step(text) => {
                    self.add(text, number, 0, false)
                }
                None => self.prose(text),
            },
        }
    }

    /// A numbered list after "Preconditions:" and its bullets is the scenario's steps.
    fn resumes(&mut self, listed: Option<(usize, bool, &str)>) -> bool {
        let resumes = self.section().part != Part::Prose && listed.is_some_and(|item| item.1);
        if resumes {
            self.part = Part::Open;
        }
        resumes
    }

    fn prose(&mut self, text: &str) {
        self.is_in_item = false;
        self.spec.prose.push(markdown::unescaped(text));
    }

    fn add(&mut self, text: &str, line: usize, indent: usize, is_numbered: bool) {
        let is_nested = indent > self.margin + 1 && !self.section().scenario.steps.is_empty();

        // "Expected:" and its bullets may stand under each step, and not only after the last.
        if self.part == Part::Expectations && is_numbered && self.was_bullet {
            self.part = Part::Steps;
        }
        self.was_bullet = self.part == Part::Expectations && !is_numbered;
        if self.part == Part::Expectations {
            return self.expect(text, line);
        }
        self.is_in_item = true;
        let step = Step { item: item(text, line), under: Vec::new() };
        let section = self.section();
        section.is_declared |= is_numbered;
        match section.scenario.steps.last_mut().filter(|_| is_nested) {
            Some(last) => last.under.push((step.item, false)),
            None => {
                section.scenario.steps.push(step);
                self.margin = indent;
            }
        }
    }

    fn expect(&mut self, text: &str, line: usize) {
        self.is_in_item = true;
        let steps = &mut self.section().scenario.steps;
        if steps.is_empty() {
            steps.push(Step { item: item("-", line), under: Vec::new() });
        }
        steps.last_mut().into_iter().for_each(|step| step.under.push((item(text, line), true)));
    }

    fn last_item(&mut self) -> Option<&mut Item> {
        let step = self.section().scenario.steps.last_mut()?;
        Some(step.under.last_mut().map_or(&mut step.item, |each| &mut each.0))
    }

    fn wrap(&mut self, text: &str) {
        if let Some(last) = self.last_item() {
            let more = item(text, last.line);
            last.text = format!("{} {}", last.text, more.text);
            last.source = format!("{} {}", last.source, more.source);
        }
    }

    fn add_code(&mut self, code: String) {
        self.is_in_item = false;
        if self.part != Part::Prose
            && let Some(last) = self.last_item()
        {
            last.code = Some(code);
        }
    }

    fn row(&mut self, line: &str, number: usize) {
        let inner = line.trim().trim_matches('|').replace("\\|", "\0");
        let cells: Vec<String> =
            inner.split('|').map(|cell| cell.trim().replace('\0', "|")).collect();
        let column = |part| {
            cells
                .iter()
                .rposition(|cell| part_of(cell).or(part_of(&format!("{cell}s"))) == Some(part))
        };
        let cell = |index: Option<usize>| {
            cells.get(index?).filter(|cell| !matches!(cell.as_str(), "" | "-"))
        };
        let has_steps = !self.section().scenario.steps.is_empty();
        match self.columns {
            None => self.columns = Some([column(Part::Steps), column(Part::Expectations)]),
            _ if pattern!(r"^[-:| ]+$").is_match(line) => {}
            Some([None, _])
                if self.part == Part::Prose || self.part == Part::Open && !has_steps => {}
            // Whatever its rows mean, they are not passed over.
            Some([None, None]) if self.part != Part::Open => {
                self.add(&cells.join(": "), number, 0, false)
            }
            Some([steps, checks]) => {
                if steps.is_some() {
                    self.part = Part::Steps;
                    self.add(cell(steps).map_or("-", String::as_str), number, 0, true);
                }
                let claims = cell(checks).into_iter().flat_map(|all| all.split("<br>"));
                claims.for_each(|claim| self.expect(claim, number));
            }
        }
        self.is_in_item = false;
    }

    fn finish(mut self) -> Spec {
        let looks_it = |section: &Section| {
            section.part != Part::Background
                && !section.scenario.steps.is_empty()
                && (section.is_declared
                    || section.scenario.steps.iter().any(|step| is_step(&step.item.text)))
        };
        // A list beside scenarios is one too, however it is worded, so that none is passed over in silence.
        let levels: Vec<usize> = self
            .sections
            .iter()
            .filter(|section| looks_it(section))
            .map(|section| section.level)
            .collect();
        let mut background = Vec::new();
        for Section { level, part, mut scenario, .. } in self.sections {
            if part == Part::Background {
                background = scenario.steps;
            } else if !scenario.steps.is_empty() && (levels.is_empty() || levels.contains(&level)) {
                scenario.steps.splice(0..0, background.iter().cloned());
                self.spec.scenarios.push(scenario);
            } else if scenario.steps.iter().any(|step| is_check(&step.item.text))
                && let Some(last) =
                    self.spec.scenarios.last_mut().and_then(|last| last.steps.last_mut())
            {
                // Checks under a heading of their own, however that is worded.
                let items = scenario.steps.iter().flat_map(Step::items);
                last.under.extend(items.map(|(item, _)| (item.clone(), true)));
            }
        }
        let (steps, mut earlier) =
            (self.spec.scenarios.iter_mut().flat_map(|scenario| &mut scenario.steps), Vec::new());
        let items = steps.flat_map(|step| {
            [&mut step.item].into_iter().chain(step.under.iter_mut().map(|each| &mut each.0))
        });
        for item in items {
            if self.definitions.is_empty() {
                break;
            }
            item.exact = self.definitions.remove(&Exact::label(&item.text, &earlier));
            earlier.push(item.text.clone());
        }
        self.spec
    }
}
