//! Finds which of a suite's functions assert, directly or indirectly. Calls are matched by name.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::syntax::source::{
    OutlineCall, ParsedModule, is_narrowing_method, is_query_method, takes_selector,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HelperCall {
    name: String,
    /// The class (in lower case) or file that probably defines the function.
    origin: Arc<str>,
}

struct HelperFunction {
    /// Its file, and its class in lower case.
    origins: [Arc<str>; 2],
    asserts: bool,
    callees: Vec<HelperCall>,
}

#[derive(Default)]
pub struct HelperIndex(HashMap<Arc<str>, Vec<HelperFunction>>);

pub fn is_assertion(module: &ParsedModule, call: &OutlineCall) -> bool {
    let owner = module.receiver_code(call);
    module.is_expect(call)
        || call.name == "assert"
        || owner == "assert"
        || owner.is_empty() && module.original_name(&call.name, call.start) == "expect"
}

fn file_of(module: &ParsedModule) -> Arc<str> {
    module.file.path.to_string_lossy().into()
}

/// The calls that may target the suite's own functions. `class` is the enclosing class.
pub fn helper_calls(module: &ParsedModule, calls: &[OutlineCall], class: &str) -> Vec<HelperCall> {
    let is_foreign = |call: &OutlineCall| {
        matches!(module.receiver_code(call), "page" | "this.page" | "test")
            || call.receiver.is_locator()
            || is_query_method(&call.name)
            || is_narrowing_method(&call.name)
    };
    let callee = |call: &OutlineCall| {
        let (name, origin) = match module.receiver_code(call) {
            "" => (module.original_name(&call.name, call.start), file_of(module)),
            "this" => (&*call.name, class.to_lowercase().into()),
            _ => (&*call.name, module.class_of(&call.receiver).to_lowercase().into()),
        };
        HelperCall { name: name.to_owned(), origin }
    };
    let mut all: Vec<HelperCall> =
        calls.iter().filter(|call| !is_foreign(call)).map(callee).collect();
    all.sort();
    all.dedup();
    all
}

/// A function from a package can only be judged by its name.
fn is_named_like_assertion(name: &str) -> bool {
    let verbs = ["expect", "assert", "verify", "validate", "should", "ensure", "check"];
    let screenshots = ["percySnapshot", "argosScreenshot"];
    name != "check" && verbs.iter().chain(&screenshots).any(|start| name.starts_with(start))
}

impl HelperIndex {
    pub fn add_module(&mut self, module: &ParsedModule) {
        let file = file_of(module);
        let mut last = None;
        for function in module.functions() {
            // A callback has the name of its enclosing function, which is already recorded.
            if last.is_some_and(|(name, end)| name == &function.name && function.span.start < end) {
                continue;
            }
            last = Some((&function.name, function.span.end));
            let calls = module.calls_in(&function.span);
            let asserts = calls.iter().any(|call| is_assertion(module, call));
            let callees =
                if asserts { Vec::new() } else { helper_calls(module, calls, &function.class) };
            let origins = [file.clone(), function.class.to_lowercase().into()];
            let helper = HelperFunction { origins, asserts, callees };
            self.0.entry((*function.name).into()).or_default().push(helper);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(name, all)| self.0.entry(name).or_default().extend(all));
    }

    /// The functions of this name in the call's likely class or file, or else all of this name.
    fn resolve(&self, callee: &HelperCall) -> Vec<&HelperFunction> {
        let all = self.0.get(&*callee.name).map_or(&[][..], Vec::as_slice);
        let own: Vec<&HelperFunction> = all
            .iter()
            .filter(|helper| !callee.origin.is_empty() && helper.origins.contains(&callee.origin))
            .collect();
        // `this.save.click()` is a Playwright method, not a helper.
        if !own.is_empty() || takes_selector(&callee.name) { own } else { all.iter().collect() }
    }

    /// The calls reachable from these, and whether one asserts. Stops at the first assertion.
    fn walk_calls<'a>(&'a self, callees: &'a [HelperCall]) -> (BTreeSet<&'a HelperCall>, bool) {
        let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(callees));
        while let Some(callee) = pending.pop() {
            if seen.insert(callee) {
                let helpers = self.resolve(callee);
                if helpers.iter().any(|helper| helper.asserts)
                    || helpers.is_empty() && is_named_like_assertion(&callee.name)
                {
                    seen.extend(callees);
                    return (seen, true);
                }
                pending.extend(helpers.iter().flat_map(|helper| &helper.callees));
            }
        }
        (seen, false)
    }

    pub fn any_asserts(&self, callees: &[HelperCall]) -> bool {
        self.walk_calls(callees).1
    }

    pub fn reachable_names<'a>(&'a self, callees: &'a [HelperCall]) -> BTreeSet<&'a str> {
        self.walk_calls(callees).0.into_iter().map(|callee| &*callee.name).collect()
    }
}
