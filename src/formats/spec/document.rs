//! Parses hand-written Markdown into scenarios and their steps.
//!
//! It works line by line. Playwright's own test plans indent expectations so little that a
//! CommonMark parser would treat them as a continuation of the step.

use tenure_core::text::{markdown, pattern};

use super::line::{
    SectionKind, is_check, is_note_label, is_step, parse_list_item, section_kind, split_label,
};
use super::{Scenario, Spec, SpecItem, SpecStep, exact_code};

#[derive(Default)]
struct Section {
    level: usize,
    kind: SectionKind,
    /// It has a numbered list, a table of steps, or a label that announces steps.
    is_declared: bool,
    scenario: Scenario,
}

#[derive(Default)]
struct DocumentParser {
    spec: Spec,
    sections: Vec<Section>,
    definitions: std::collections::HashMap<String, String>,
    current_kind: SectionKind,
    /// The indentation of the last step.
    step_indent: usize,
    /// Whether a plain line continues the last item.
    is_in_item: bool,
    /// The last item was a bulleted expectation.
    was_bullet: bool,
    /// The columns of a table's steps and expectations.
    columns: Option<[Option<usize>; 2]>,
}

/// The error is the line number of an unclosed code block, which would swallow the rest.
pub fn parse(text: &str) -> Result<Spec, usize> {
    let hidden = pattern!(r"(?ms)\A\s*^---[ \t]*\n\w+:.*?^---[ \t]*$|^[ \t]*<!--.*?-->");
    let text = hidden
        .replace_all(text, |found: &regex::Captures| "\n".repeat(found[0].matches('\n').count()));
    let mut parser =
        DocumentParser { sections: vec![Section::default()], ..DocumentParser::default() };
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
            parser.add_code(code.join("\n"));
        } else if let Some((label, statement)) = exact_code::parse_definition(line) {
            parser.definitions.insert(label, statement);
        } else if let Some(found) =
            pattern!(r"^ {0,3}(#{1,6})(?:[\s　]+|([^\x00-\x7f]))(.*?)(?: +#+)?\s*$").captures(line)
        {
            let first = found.get(2).map_or("", |first| first.as_str());
            parser.parse_heading(found[1].len(), &format!("{first}{}", &found[3]), number);
        } else if let Some((rule, _)) = lines.next_if(|(next, _)| {
            pattern!(r"^(={3,}|-{3,})\s*$").is_match(next)
                && !line.trim().is_empty()
                && !parser.is_in_item
                && parse_list_item(line).is_none()
        }) {
            parser.parse_heading(if rule.starts_with('=') { 1 } else { 2 }, line.trim(), number);
        } else {
            parser.parse_line(line, number);
        }
    }
    Ok(parser.finish())
}

fn parse_item(text: &str, line: usize) -> SpecItem {
    let source = pattern!(r#"\s+<!--[^"]*-->\s*$"#).replace(text, "").into_owned();
    SpecItem { line, text: markdown::unescape(&source), source, exact_code: None, code: None }
}

impl DocumentParser {
    fn current_section(&mut self) -> &mut Section {
        let last = self.sections.len() - 1;
        &mut self.sections[last]
    }

    fn parse_heading(&mut self, level: usize, title: &str, line: usize) {
        self.is_in_item = false;
        self.columns = None;
        let numbering = pattern!(
            r"(?i)^(\d+(\.\d+)*\.?\s+|\d+(\.\d+)*[.．]|(scenario|test( case)?|シナリオ) ?\d*[:：]\s*)"
        );
        let title = markdown::unescape(numbering.replace(title, "").trim_matches(['*', ' ']));
        self.current_kind = section_kind(title.trim_end_matches([':', '：'])).unwrap_or_default();
        if matches!(self.current_kind, SectionKind::Steps | SectionKind::Expectations) {
            return self.current_section().is_declared = true;
        }
        if level == 1 && self.spec.title.is_none() {
            self.spec.title = Some(title.clone());
        }
        let parent = self.sections.iter().rfind(|it| it.level < level).map(|it| &it.scenario);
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
        let kind = self.current_kind;
        self.sections.push(Section { level, kind, is_declared: false, scenario });
    }

    fn parse_line(&mut self, line: &str, number: usize) {
        let listed = parse_list_item(line);
        let text = listed.map_or(line.trim(), |item| item.2);
        if line.trim_start().starts_with('|') {
            return self.parse_table_row(line, number);
        }
        self.columns = None;
        let has_steps = !self.current_section().scenario.steps.is_empty();
        if text.is_empty() || text.starts_with('>') || pattern!(r"^[-*_ ]{3,}$").is_match(line) {
            return self.is_in_item = false;
        }
        let label = split_label(text);
        let kind = label.and_then(|(label, rest)| Some((section_kind(label)?, rest)));
        let is_gherkin =
            pattern!(r"^\**((Given|When|Then|And|But)\b|前提 |もし |かつ |ならば )").is_match(text);
        match (label, kind) {
            (Some((name, path)), _) if pattern!("(?i)^(seed|file)$").is_match(name) => {
                let scenario = &mut self.current_section().scenario;
                let is_seed = name.eq_ignore_ascii_case("seed");
                let place = if is_seed { &mut scenario.seed } else { &mut scenario.file };
                *place = Some((path.trim_matches(['`', ' ']).to_owned(), number));
            }
            (Some(("Scenario" | "シナリオ", title)), _) if listed.is_none() => {
                self.parse_heading(6, title, number)
            }
            (_, Some((kind, ""))) => {
                self.current_kind = kind;
                self.is_in_item = false;
                self.current_section().is_declared |=
                    matches!(kind, SectionKind::Steps | SectionKind::Expectations);
            }
            (_, Some((SectionKind::Expectations, rest)))
                if self.current_kind != SectionKind::Prose =>
            {
                self.add_expectation(rest, number)
            }
            // Among steps, `Description: Blue` is a field and its value.
            (Some((name, _)), Some((SectionKind::Prose, _)))
                if listed.is_none() || !has_steps || is_note_label(name) =>
            {
                self.add_prose(text)
            }
            _ if self.current_kind == SectionKind::Prose && !self.resume_steps(listed) => {
                self.add_prose(text)
            }
            _ if let Some(check) = text.strip_prefix(['→', '⇒']) => {
                self.add_expectation(check.trim(), number)
            }
            _ => match listed {
                Some((indent, is_numbered, _)) => self.add_item(text, number, indent, is_numbered),
                None if is_gherkin && (is_step(text) || has_steps) => {
                    self.add_item(text, number, 0, true)
                }
                None if has_steps && !line.starts_with([' ', '\t']) && is_check(text) => {
                    self.add_item(text, number, 0, false)
                }
                None if self.is_in_item && (line.starts_with([' ', '\t']) || !is_step(text)) => {
                    self.continue_last_item(text)
                }
                None if self.current_kind != SectionKind::Unspecified || is_step(text) => {
                    self.add_item(text, number, 0, false)
                }
                None => self.add_prose(text),
            },
        }
    }

    /// A numbered list after "Preconditions:" and its bullets is the scenario's steps.
    fn resume_steps(&mut self, listed: Option<(usize, bool, &str)>) -> bool {
        let resumes =
            self.current_section().kind != SectionKind::Prose && listed.is_some_and(|item| item.1);
        if resumes {
            self.current_kind = SectionKind::Unspecified;
        }
        resumes
    }

    fn add_prose(&mut self, text: &str) {
        self.is_in_item = false;
        self.spec.prose.push(markdown::unescape(text));
    }

    fn add_item(&mut self, text: &str, line: usize, indent: usize, is_numbered: bool) {
        let is_nested =
            indent > self.step_indent + 1 && !self.current_section().scenario.steps.is_empty();

        // "Expected:" and its bullets may follow any step, not only the last.
        if self.current_kind == SectionKind::Expectations && is_numbered && self.was_bullet {
            self.current_kind = SectionKind::Steps;
        }
        self.was_bullet = self.current_kind == SectionKind::Expectations && !is_numbered;
        if self.current_kind == SectionKind::Expectations {
            return self.add_expectation(text, line);
        }
        self.is_in_item = true;
        let step = SpecStep { item: parse_item(text, line), children: Vec::new(), reused: None };
        let section = self.current_section();
        section.is_declared |= is_numbered;
        match section.scenario.steps.last_mut().filter(|_| is_nested) {
            Some(last) => last.children.push((step.item, false)),
            None => {
                section.scenario.steps.push(step);
                self.step_indent = indent;
            }
        }
    }

    fn add_expectation(&mut self, text: &str, line: usize) {
        self.is_in_item = true;
        let steps = &mut self.current_section().scenario.steps;
        if steps.is_empty() {
            steps.push(SpecStep {
                item: parse_item("-", line),
                children: Vec::new(),
                reused: None,
            });
        }
        if let Some(step) = steps.last_mut() {
            step.children.push((parse_item(text, line), true));
        }
    }

    fn last_item(&mut self) -> Option<&mut SpecItem> {
        let step = self.current_section().scenario.steps.last_mut()?;
        Some(step.children.last_mut().map_or(&mut step.item, |each| &mut each.0))
    }

    fn continue_last_item(&mut self, text: &str) {
        if let Some(last) = self.last_item() {
            let more = parse_item(text, last.line);
            last.text = format!("{} {}", last.text, more.text);
            last.source = format!("{} {}", last.source, more.source);
        }
    }

    fn add_code(&mut self, code: String) {
        self.is_in_item = false;
        if self.current_kind != SectionKind::Prose
            && let Some(last) = self.last_item()
        {
            last.code = Some(code);
        }
    }

    fn parse_table_row(&mut self, line: &str, number: usize) {
        let inner = line.trim().trim_matches('|').replace("\\|", "\0");
        let cells: Vec<String> =
            inner.split('|').map(|cell| cell.trim().replace('\0', "|")).collect();
        let column = |kind| {
            cells.iter().rposition(|cell| {
                section_kind(cell).or(section_kind(&format!("{cell}s"))) == Some(kind)
            })
        };
        let cell = |index: Option<usize>| {
            cells.get(index?).filter(|cell| !matches!(cell.as_str(), "" | "-"))
        };
        let has_steps = !self.current_section().scenario.steps.is_empty();
        match self.columns {
            None => {
                self.columns = Some([column(SectionKind::Steps), column(SectionKind::Expectations)])
            }
            _ if pattern!(r"^[-:| ]+$").is_match(line) => {}
            Some([None, _])
                if self.current_kind == SectionKind::Prose
                    || self.current_kind == SectionKind::Unspecified && !has_steps => {}
            // Keep rows of unknown meaning as steps, so that they are not silently ignored.
            Some([None, None]) if self.current_kind != SectionKind::Unspecified => {
                self.add_item(&cells.join(": "), number, 0, false)
            }
            Some([steps, checks]) => {
                if steps.is_some() {
                    self.current_kind = SectionKind::Steps;
                    self.add_item(cell(steps).map_or("-", String::as_str), number, 0, true);
                }
                let expectations = cell(checks).into_iter().flat_map(|all| all.split("<br>"));
                expectations.for_each(|check| self.add_expectation(check, number));
            }
        }
        self.is_in_item = false;
    }

    fn finish(mut self) -> Spec {
        let is_scenario = |section: &&Section| {
            section.kind != SectionKind::Background
                && !section.scenario.steps.is_empty()
                && (section.is_declared
                    || section.scenario.steps.iter().any(|step| is_step(&step.item.text)))
        };
        // A list at a scenario's heading level is a scenario too, so none is silently skipped.
        let levels: Vec<usize> =
            self.sections.iter().filter(is_scenario).map(|it| it.level).collect();
        let mut background = Vec::new();
        for Section { level, kind, mut scenario, .. } in self.sections {
            if kind == SectionKind::Background {
                background = scenario.steps;
            } else if !scenario.steps.is_empty() && (levels.is_empty() || levels.contains(&level)) {
                scenario.background = background.len();
                scenario.steps.splice(0..0, background.iter().cloned());
                self.spec.scenarios.push(scenario);
            } else if scenario.steps.iter().any(|step| is_check(&step.item.text))
                && let Some(last) =
                    self.spec.scenarios.last_mut().and_then(|last| last.steps.last_mut())
            {
                // Checks under their own heading, whatever its title, belong to the previous step.
                let items = scenario.steps.iter().flat_map(SpecStep::items);
                last.children.extend(items.map(|(item, _)| (item.clone(), true)));
            }
        }
        if self.definitions.is_empty() {
            return self.spec;
        }
        let mut earlier = Vec::new();
        for step in self.spec.scenarios.iter_mut().flat_map(|scenario| &mut scenario.steps) {
            let children = step.children.iter_mut().map(|(item, _)| item);
            for item in std::iter::once(&mut step.item).chain(children) {
                item.exact_code = self.definitions.remove(&exact_code::label(&item.text, &earlier));
                earlier.push(item.text.clone());
            }
        }
        self.spec
    }
}
