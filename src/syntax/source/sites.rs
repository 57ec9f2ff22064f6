//! Every place in a module where a locator is made, and what each seeks.

use std::ops::Range;

use tenure_core::locator::call::{Value, extend};
use tenure_core::locator::{Locator, Part, Pattern};

use super::outline::{Call, Expr, Kind, Span, narrows, seeks, takes_selector};
use super::{Demand, Module, Spelling};

/// A chain of locator calls, or one call of a page that takes a selector.
#[derive(Debug)]
pub struct Site {
    pub span: Span,
    /// Indices of the module's calls. The last call of the chain comes first.
    pub links: Range<usize>,
    /// In the order of the chain.
    pub seeks: Vec<Seek>,
    pub demand: Demand,
}

/// One text that a call seeks by.
#[derive(Clone, Debug)]
pub struct Seek {
    pub by: By,
    /// The index of the call.
    pub call: usize,
    /// Of the argument.
    pub span: Span,
    pub spelling: Spelling,
    /// The spelling is a regular expression, with its slashes and flags.
    pub is_pattern: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum By {
    Selector,
    Role,
    /// A name, a label or any other text that people read.
    Wording,
    TestId,
}

impl Seek {
    pub fn pattern(&self) -> Option<Pattern> {
        pattern_of(&self.spelling.text).filter(|_| self.is_pattern)
    }
}

fn pattern_of(code: &str) -> Option<Pattern> {
    let (source, flags) = code.strip_prefix('/')?.rsplit_once('/')?;
    Some(Pattern { source: source.into(), flags: flags.into() })
}

impl Module<'_> {
    pub(super) fn find_sites(&self) -> Vec<Site> {
        let (mut sites, mut index) = (Vec::new(), 0);
        while index < self.calls().len() {
            let site = self.site_at(index);
            index = site.as_ref().map_or(index + 1, |site| site.links.end);
            sites.extend(site);
        }
        sites.sort_by_key(|site| (site.span.start, site.span.end));
        sites
    }

    /// The site whose last call has this index.
    fn site_at(&self, index: usize) -> Option<Site> {
        let (calls, last) = (self.calls(), &self.calls()[index]);
        let is_shorthand = self.is_shorthand(last);
        let mut end = index + usize::from(is_shorthand || self.is_link(last));
        (end > index).then_some(())?;
        while !is_shorthand
            && self
                .made_on(end - 1)
                .is_some_and(|(on, between)| between.is_empty() && self.is_link(&calls[on]))
        {
            end += 1;
        }
        let links = &calls[index..end];
        // Arrays, queries and matchers have such methods too.
        let is_telling = |call: &Call| match &*call.name {
            "and" | "or" => matches!(call.arguments[0].kind, Kind::Locator),
            "visible" | "describe" => false,
            "first" | "last" => !self.owner(call).contains(".where"),
            _ => true,
        };
        links.iter().any(is_telling).then_some(())?;
        let user = index.checked_sub(1).filter(|user| self.made_on(*user) == Some((index, "")));
        let demand = match (self.assertion_about(last.span.end), user) {
            (Some(assertion), _) => assertion.demand,
            _ if is_shorthand => self.demand_of(last),
            (_, Some(user)) => self.demand_of(&calls[user]),
            _ => Demand::Unknown,
        };
        let mut seeks = Vec::new();
        (index..end).rev().for_each(|call| self.add_seeks(call, &mut seeks));
        Some(Site { span: last.start..last.span.end, links: index..end, seeks, demand })
    }

    fn is_link(&self, call: &Call) -> bool {
        let has_receiver = call.receiver_end > call.start;
        match (&*call.name, &call.arguments[..]) {
            // Testing Library has the same names.
            (name, [_, ..]) if seeks(name) => {
                has_receiver && !matches!(self.owner(call), "screen" | "cy")
            }
            ("filter", [_]) => ["hasText", "hasNotText", "has", "hasNot", "visible"]
                .iter()
                .any(|key| self.option(call, key).is_some()),
            ("first" | "last" | "contentFrame" | "visible", [])
            | ("nth" | "and" | "or" | "describe", [_]) => has_receiver,
            _ => false,
        }
    }

    /// As in `page.click('#save')`. A locator and a page object have the same methods.
    pub fn is_shorthand(&self, call: &Call) -> bool {
        let Some(first) = call.arguments.first().filter(|_| takes_selector(&call.name)) else {
            return false;
        };
        let values = match &*call.name {
            "fill" | "type" | "press" | "selectOption" | "setInputFiles" | "setChecked"
            | "dispatchEvent" | "getAttribute" => 1,
            _ => 0,
        };
        let owner = self.owner(call).trim_end_matches(['(', ')', '!', '?']);
        let owner = owner.rsplit(['.', ' ', '#']).next().unwrap_or_default();
        let stem = owner.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase();
        let is_page =
            ["page", "frame", "popup", "tab", "window"].iter().any(|word| stem.ends_with(word));
        let is_only_a_pages = call.name.starts_with('$') || call.name == "waitForSelector";
        // `loginPage.fill('ada', 'secret')` is no selector, and `otherPage.fill('#user', 'ada')` is.
        let is_selector = || {
            matches!(&*stem, "page" | "_page" | "frame" | "popup")
                || self.spellings(first).iter().any(|each| {
                    each.text.starts_with(['#', '.', '['])
                        || each.text.starts_with("//")
                        || each.text.contains(['=', '[', '>', '"'])
                })
        };
        let is_options = |argument: &Expr| matches!(argument.kind, Kind::Object(_) | Kind::Locator);
        call.arguments.len() > values
            && !is_options(first)
            && !owner.is_empty()
            && (is_only_a_pages && owner != "browser" || is_page && is_selector())
    }

    fn add_seeks(&self, index: usize, all: &mut Vec<Seek>) {
        let call = &self.calls()[index];
        let first = call.arguments.first();
        let sought = match &*call.name {
            "getByRole" => [(By::Role, first), (By::Wording, self.option(call, "name"))],
            "getByTestId" => [(By::TestId, first), (By::Wording, None)],
            "filter" => [(By::Wording, self.option(call, "hasText")), (By::Wording, None)],
            "locator" => [(By::Selector, first), (By::Wording, self.option(call, "hasText"))],
            "dragAndDrop" => [(By::Selector, first), (By::Selector, call.arguments.get(1))],
            name if name.starts_with("getBy") => [(By::Wording, first), (By::Wording, None)],
            name if narrows(name) => return,
            _ => [(By::Selector, first), (By::Wording, None)],
        };
        for (by, argument) in sought {
            let Some(argument) = argument.filter(|each| !matches!(each.kind, Kind::Locator)) else {
                continue;
            };
            let code = self.code(&argument.span);
            let is_pattern = code.starts_with('/');
            let spellings =
                if is_pattern { vec![Spelling::inline(code)] } else { self.spellings(argument) };
            let seek = |spelling| Seek {
                by,
                call: index,
                span: argument.span.clone(),
                spelling,
                is_pattern,
            };
            all.extend(spellings.into_iter().map(seek));
        }
    }

    /// A site's calls, from its first.
    pub fn links(&self, site: &Site) -> impl DoubleEndedIterator<Item = &Call> {
        self.calls()[site.links.clone()].iter().rev()
    }

    /// What a site's first call is made on.
    pub fn base(&self, site: &Site) -> &Expr {
        &self.calls()[site.links.end - 1].receiver
    }

    /// The locators that a variable, a field or a call of a function may stand for.
    pub fn origins(&self, expr: &Expr) -> Vec<(Module<'_>, Site)> {
        let made =
            self.values(expr).into_iter().filter(|found| matches!(found.expr.kind, Kind::Locator));
        let each = made.filter_map(|found| {
            let module = self.beside(&found.file);
            let first = module.calls().partition_point(|call| call.start < found.expr.span.start);
            let site = (first < module.calls().len()).then(|| module.site_at(first))??;
            Some((module, site))
        });
        each.collect()
    }

    /// The parts that one call adds to a locator, if the source spells out all of them.
    pub fn parts(&self, call: &Call) -> Option<Locator> {
        let is_shorthand = takes_selector(&call.name);
        let arguments = call.arguments.iter().take(if is_shorthand { 1 } else { 2 });
        let values: Vec<Value> = arguments.map(|each| self.value(each)).collect::<Option<_>>()?;
        let method = if is_shorthand { "locator" } else { &call.name };
        let made = extend(Part::Visible(true).into(), method, &values)?;
        Some(Locator(made.0[1..].to_vec()))
    }

    fn value(&self, expr: &Expr) -> Option<Value> {
        let code = self.code(&expr.span);
        if let Kind::Object(fields) = &expr.kind {
            let each = fields.iter().map(|(key, value)| Some((key.clone(), self.value(value)?)));
            return each.collect::<Option<_>>().map(Value::Object);
        }
        if let Some(pattern) = pattern_of(code) {
            return Some(Value::Pattern(pattern));
        }
        let text = || Some(Value::Text(self.spellings(expr)[0].certain()?.to_owned()));
        let number = || code.parse::<i32>().ok().map(|number| Value::Number(number.into()));
        code.parse().ok().map(Value::Bool).or_else(number).or_else(text)
    }
}
