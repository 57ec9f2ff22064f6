//! Finds the locators that the project's page objects expose: public members with a fully literal
//! locator, in exported classes whose constructor needs only a page.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use tenure_core::locator::Locator;
use tenure_core::text::{js, pattern};

use crate::syntax::source::{LocatorSite, ParsedModule, SourceCache};
use crate::sys::files::read_utf8_bytes;

#[derive(Debug, PartialEq)]
pub struct PageObjectClass {
    pub name: String,
    file: PathBuf,
    is_default: bool,
}

#[derive(Clone, Debug)]
pub struct PageObjectMember {
    pub class: Rc<PageObjectClass>,
    /// `submit`, or `submit()` for a method.
    pub accessor: String,
    pub locator: Locator,
}

impl PageObjectClass {
    /// The name of the constant that holds an instance in a generated test.
    pub fn instance_name(&self) -> String {
        let mut letters = self.name.chars();
        let name: String =
            letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
        let is_taken = name == self.name || !name.contains(char::is_uppercase);
        if is_taken { name + "Object" } else { name }
    }

    pub fn import_statement(&self, test: &Path, keeps_extension: bool) -> String {
        let from = js::string(&super::import_specifier(&self.file, test, keeps_extension));
        let binding =
            if self.is_default { self.name.clone() } else { format!("{{ {} }}", self.name) };
        format!("import {binding} from {from};")
    }
}

pub fn find(files: &[PathBuf]) -> Vec<PageObjectMember> {
    let sources = SourceCache::on_demand(read_utf8_bytes);
    let mut members = Vec::new();
    for path in files {
        if !pattern!(r"\.(spec|test|setup)\.\w+$").is_match(&path.to_string_lossy())
            && let Some(bytes) = read_utf8_bytes(path)
            && let text = String::from_utf8_lossy(&bytes).into_owned()
            && text.contains("class ")
            && pattern!(r"page\s*\.\s*(getBy|locator\()").is_match(&text)
            && let Ok(module) = sources.parse_module(path, bytes)
        {
            members.extend(find_in_module(&module, path));
        }
    }
    members
}

fn find_in_module(module: &ParsedModule, path: &Path) -> Vec<PageObjectMember> {
    let text = &module.file.text;
    let class_head = pattern!(r"(?m)^(export\s+)?(default\s+)?(abstract\s+)?class\s+(\w+)");
    let heads: Vec<_> = class_head.captures_iter(text).collect();
    let mut members = Vec::new();
    for (index, head) in heads.iter().enumerate() {
        let span = head.get_match().start()
            ..heads.get(index + 1).map_or(text.len(), |next| next.get_match().start());
        let body = &text[span.clone()];
        let takes_a_page = pattern!(
            r"constructor\s*\(\s*(\w+\s+)*_?page\b[^,)]*(,\s*)?(\)|(\w+\s+)*\w+(\s*:\s*\w+)?\s*=)"
        );
        let is_made_from_a_page = takes_a_page.is_match(body)
            || !body.contains("constructor") && body.contains(" extends ");
        if head.get(1).is_none() || head.get(3).is_some() || !is_made_from_a_page {
            continue;
        }
        let class = Rc::new(PageObjectClass {
            name: head[4].to_owned(),
            file: path.to_owned(),
            is_default: head.get(2).is_some(),
        });
        let sites = module.sites.iter().filter(|site| span.contains(&site.span.start));
        members.extend(sites.filter_map(|site| {
            let (accessor, locator) = parse_member(module, site, body)?;
            Some(PageObjectMember { class: class.clone(), accessor, locator })
        }));
    }
    members
}

fn parse_member(
    module: &ParsedModule,
    site: &LocatorSite,
    class: &str,
) -> Option<(String, Locator)> {
    let text = &module.file.text;
    let first = module.site_calls(site).next()?;
    let is_of_page =
        pattern!(r"^(this\s*\.\s*)?[_#]?page$").is_match(module.receiver_code(first).trim());
    let is_whole =
        pattern!(r"\A[ \t]*([;,)}]|\r?\n\s*[^\s.])").is_match(text.get(site.span.end..)?);
    let before =
        &text[text.floor_char_boundary(site.span.start.saturating_sub(200))..site.span.start];
    let holder = pattern!(r"(?x) (?: this\.(?<field>\w+) \s*= | (?:readonly|public)\s+(?<declared>\w+) (?:\s*:\s*\w+)? \s*= (?<arrow>\s*\(\)[^=]*=>)?
        | \n[\ \t]{1,4}(?<plain>\w+) (?:\s*:\s*\w+)? \s*= (?<plain_arrow>\s*\(\)[^=]*=>)?
        | (?<get>get\s+)? (?<method>\w+)\(\) (?:\s*:\s*\w+)? \s*\{\s*return ) \s*\z").captures(before)?;
    let groups = ["field", "declared", "plain", "method"];
    let name = groups.iter().find_map(|group| holder.name(group))?.as_str();
    let has = |group| holder.name(group).is_some();
    let is_called = has("arrow") || has("plain_arrow") || has("method") && !has("get");
    let hidden = pattern!(r"\b(?:private|protected|static|async)\s+(?:readonly\s+|get\s+)?(\w+)");
    let is_public = !name.starts_with('_') && hidden.captures_iter(class).all(|it| &it[1] != name);
    let parts = module.site_calls(site).map(|call| module.locator_parts(call).map(|made| made.0));
    let locator = Locator(parts.collect::<Option<Vec<_>>>()?.concat());
    let is_usable = is_of_page
        && is_whole
        && is_public
        && locator.split_by_frame().len() == 1
        && !module.is_shorthand(first);
    is_usable.then(|| (format!("{name}{}", if is_called { "()" } else { "" }), locator))
}

#[cfg(test)]
#[test]
fn only_what_a_test_can_reach_is_offered() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("login.ts");
    let source = "export class LoginPage {
  private secret: Locator;
  readonly title = this.page.getByRole('heading');
  constructor(private page: Page, readonly ok = page.getByTestId('ok')) {
    this.email = page.locator('#email');
    this.secret = page.locator('#secret');
    const local = page.locator('#local');
  }
  get submit(): Locator { return this.page.getByRole('button', { name: 'Go' }); }
  help() { return this.page.getByText('Help'); }
  row(name: string) { return this.page.getByText(name); }
  async open() { await this.page.getByText('Open').click(); }
}
export class Row { constructor(page: Page, id: string) { this.cell = page.locator('td'); } }
class Hidden { constructor(page: Page) { this.cell = page.locator('th'); } }";
    std::fs::write(&path, source).unwrap();
    let found: Vec<String> = find(&[path]).into_iter().map(|member| member.accessor).collect();
    assert_eq!(found, ["title", "ok", "email", "submit", "help()"]);
}
