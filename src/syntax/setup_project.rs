//! Adds a setup project to the text of a Playwright config, and changes nothing else in it.

use swc_ecma_ast::{Expr, KeyValueProp, ObjectLit, Prop};

use super::ast;
use super::parser::{self, Language, span};
use super::walk::{Node, Tree};

const DEPENDENCY: &str = "'sign-in'";
const SETUP: &str = r"name: 'sign-in', testMatch: /\.setup\.ts$/";
/// A config has at least one of these.
const CONFIG_KEYS: [&str; 4] = ["projects", "testDir", "use", "webServer"];

/// Each text, and the offset to insert it at.
type Insertions = Vec<(usize, String)>;

/// Makes the projects named in `dependents`, or the config's only one, depend on a new project that
/// runs every `*.setup.ts`. The new one goes last, so the others keep their places. `None` if the
/// config builds those projects in code.
pub fn add_setup_project(config: &str, dependents: &[String]) -> Option<String> {
    let language = Language::TypeScript { tsx: false };
    let (program, _) = parser::parse(config, language).ok()?;
    let mut candidates = Vec::new();
    program.walk(|node| {
        let Node::Expr(Expr::Object(object)) = node else { return true };
        let is_config = CONFIG_KEYS.iter().any(|key| property(object, key).is_some());
        candidates.extend(is_config.then(|| insertions(config, object, dependents)));
        !is_config
    });
    let mut edited = config.to_owned();
    let mut insertions = candidates.pop()??;
    insertions.sort_by_key(|(at, _)| *at);
    for (at, text) in insertions.into_iter().rev() {
        edited.insert_str(at, &text);
    }
    matches!(parser::parse(&edited, language), Ok((_, None))).then_some(edited)
}

fn property<'a>(object: &'a ObjectLit, key: &str) -> Option<&'a KeyValueProp> {
    object.props.iter().find_map(|each| match &**each.as_prop()? {
        Prop::KeyValue(pair) if ast::key_of(&pair.key)? == key => Some(pair),
        _ => None,
    })
}

/// The white space before `at`: a line break and an indentation, or a space.
fn spacing(config: &str, at: usize) -> &str {
    let space = &config[config[..at].trim_end().len()..at];
    space.rfind("\r\n").or(space.rfind('\n')).map_or(" ", |start| &space[start..])
}

fn insertions(config: &str, object: &ObjectLit, dependents: &[String]) -> Option<Insertions> {
    let Some(projects) = property(object, "projects") else {
        let last = span(object.props.last().filter(|_| dependents.is_empty())?);
        let space = spacing(config, last.start);
        let list = format!("[{{ dependencies: [{DEPENDENCY}] }}, {{ {SETUP} }}]");
        return Some(vec![(last.end, format!(",{space}projects: {list}"))]);
    };
    let items = Vec::from_iter(projects.value.as_array()?.elems.iter().flatten());
    let (mut all, mut setup) = (Vec::new(), None);
    for name in dependents {
        let (project, named) = items.iter().find_map(|item| {
            let project = item.expr.as_object()?;
            let named = property(project, "name")?;
            (config[span(&*named.value)].trim_matches(['\'', '"', '`']) == name)
                .then_some((project, named))
        })?;
        all.push(match property(project, "dependencies") {
            Some(list) => (span(list.value.as_array()?).start + 1, format!("{DEPENDENCY}, ")),
            None => {
                let space = spacing(config, span(&named.key).start);
                (span(&*named.value).end, format!(",{space}dependencies: [{DEPENDENCY}]"))
            }
        });
        // The setup needs the same browser and address as the tests.
        let own = ["testDir", "use"].map(|key| {
            Some(format!(", {key}: {}", &config[span(&*property(project, key)?.value)]))
        });
        setup.get_or_insert(format!(
            "{{ {SETUP}{} }}",
            own.into_iter().flatten().collect::<String>()
        ));
    }
    let last = span(*items.last()?);
    all.push((last.end, format!(",{}{}", spacing(config, last.start), setup?)));
    Some(all)
}

#[test]
fn the_setup_project_is_spliced_in_or_the_config_is_left_alone() {
    let add = |config: &str, names: &[&str]| {
        let names = Vec::from_iter(names.iter().map(|name| name.to_string()));
        add_setup_project(config, &names).map(|text| text.replace(SETUP, "SETUP"))
    };
    assert_eq!(
        add("export default {\r\n  use: {}, // é\r\n};", &[]).unwrap(),
        "export default {\r\n  use: {},\r\n  \
        projects: [{ dependencies: ['sign-in'] }, { SETUP }], // é\r\n};"
    );
    assert_eq!(
        add(
            "f({ projects: [{ name: 'a', use: b }, { name: 'c', dependencies: ['d'] }] })",
            &["a", "c"]
        )
        .unwrap(),
        "f({ projects: [{ name: 'a', dependencies: ['sign-in'], use: b }, \
        { name: 'c', dependencies: ['sign-in', 'd'] }, { SETUP, use: b }] })"
    );
    assert_eq!(add("f({ projects: names.map((name) => ({ name })) })", &["a"]), None);
    assert_eq!(add("f({ ...base, use: {} })", &["a"]), None);
}
