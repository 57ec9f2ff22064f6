//! Which of a suite's functions assert, directly or through others. Calls are matched by name.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::syntax::source::{Call, Module, narrows, seeks, takes_selector};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Callee {
    name: String,
    /// In lower case, the class or the file that the call suggests.
    home: Arc<str>,
}

struct Helper {
    /// Its file, and its class in lower case.
    homes: [Arc<str>; 2],
    asserts: bool,
    callees: Vec<Callee>,
}

#[derive(Default)]
pub struct Helpers(HashMap<Arc<str>, Vec<Helper>>);

pub fn asserts(module: &Module, call: &Call) -> bool {
    let owner = module.owner(call);
    module.is_expect(call)
        || call.name == "assert"
        || owner == "assert"
        || owner.is_empty() && module.original_name(&call.name, call.start) == "expect"
}

fn file_of(module: &Module) -> Arc<str> {
    module.file.path.to_string_lossy().into()
}

/// Those of these calls that may be the suite's own functions. `class` is where they stand.
pub fn callees(module: &Module, calls: &[Call], class: &str) -> Vec<Callee> {
    let is_foreign = |call: &Call| {
        matches!(module.owner(call), "page" | "this.page" | "test")
            || call.receiver.is_locator()
            || seeks(&call.name)
            || narrows(&call.name)
    };
    let callee = |call: &Call| match module.owner(call) {
        "" => Callee {
            name: module.original_name(&call.name, call.start).to_owned(),
            home: file_of(module),
        },
        "this" => Callee { name: call.name.clone(), home: class.to_lowercase().into() },
        _ => Callee {
            name: call.name.clone(),
            home: module.class_of(&call.receiver).to_lowercase().into(),
        },
    };
    let mut all: Vec<Callee> = calls.iter().filter(|call| !is_foreign(call)).map(callee).collect();
    all.sort();
    all.dedup();
    all
}

/// For a function from a package, its name is all there is to go by.
fn sounds_asserting(name: &str) -> bool {
    [
        "expect",
        "assert",
        "verify",
        "validate",
        "should",
        "ensure",
        "check",
        "percySnapshot",
        "argosScreenshot",
    ]
    .iter()
    .any(|verb| name.starts_with(verb) && name != "check")
}

impl Helpers {
    pub fn learn(&mut self, module: &Module) {
        let (file, mut last) = (file_of(module), None);
        for function in module.functions() {
            // A callback goes by the name of the function around it.
            if last.is_some_and(|(name, end)| name == &function.name && function.span.start < end) {
                continue;
            }
            last = Some((&function.name, function.span.end));
            let calls = module.calls_in(&function.span);
            let asserts = calls.iter().any(|call| asserts(module, call));
            self.0.entry((*function.name).into()).or_default().push(Helper {
                homes: [file.clone(), function.class.to_lowercase().into()],
                callees: if asserts { Vec::new() } else { callees(module, calls, &function.class) },
                asserts,
            });
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(name, all)| self.0.entry(name).or_default().extend(all));
    }

    /// Those at the home that the call suggests, or else all of its name.
    fn meant(&self, callee: &Callee) -> Vec<&Helper> {
        let all = self.0.get(&*callee.name).map_or(&[][..], Vec::as_slice);
        let own: Vec<&Helper> = all
            .iter()
            .filter(|helper| !callee.home.is_empty() && helper.homes.contains(&callee.home))
            .collect();
        // `this.save.click()` is Playwright's own.
        if !own.is_empty() || takes_selector(&callee.name) { own } else { all.iter().collect() }
    }

    /// Every call that these lead to, unless one of them asserts.
    fn follow<'a>(&'a self, callees: &'a [Callee]) -> (BTreeSet<&'a Callee>, bool) {
        let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(callees));
        while let Some(callee) = pending.pop() {
            if seen.insert(callee) {
                let meant = self.meant(callee);
                if meant.iter().any(|helper| helper.asserts)
                    || meant.is_empty() && sounds_asserting(&callee.name)
                {
                    seen.extend(callees);
                    return (seen, true);
                }
                pending.extend(meant.iter().flat_map(|helper| &helper.callees));
            }
        }
        (seen, false)
    }

    pub fn any_asserts(&self, callees: &[Callee]) -> bool {
        self.follow(callees).1
    }

    pub fn names_reached<'a>(&'a self, callees: &'a [Callee]) -> BTreeSet<&'a str> {
        self.follow(callees).0.into_iter().map(|callee| &*callee.name).collect()
    }
}
