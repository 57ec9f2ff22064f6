//! What a run of `playwright test` selects, and the arguments that say so.

use std::collections::BTreeMap;
use std::path::PathBuf;

use tenure_core::text::pattern;

use crate::sys::files;

/// Playwright's options that pick tests. Those that only leave some out are never dropped, since a
/// test may be left out because it is not safe to run.
const PICKING_OPTIONS: [&str; 5] =
    ["-g", "--grep", "--last-failed", "--only-changed", "--test-list"];

/// Playwright's options that take no value, so that a word after one is a filter.
const SWITCHES: [&str; 11] = [
    "-x",
    "--debug",
    "--fail-on-flaky-tests",
    "--forbid-only",
    "--fully-parallel",
    "--headed",
    "--ignore-snapshots",
    "--last-failed",
    "--no-deps",
    "--pass-with-no-tests",
    "--quiet",
];

/// Within what the system allows for one argument.
const MAX_ARGUMENT_BYTES: usize = if cfg!(windows) { 16_000 } else { 120_000 };

/// A test file, and the line of one of its tests if not all are meant.
pub type TestPlace = (PathBuf, Option<usize>);

/// The arguments after `--`, with `--config` and `--project` separated from the rest.
#[derive(Clone, Debug, Default)]
pub struct RunnerArguments {
    pub config: Option<PathBuf>,
    pub projects: Vec<String>,
    pub rest: Vec<String>,
}

impl RunnerArguments {
    pub fn parse(arguments: &[String]) -> Self {
        let mut parsed = Self::default();
        let mut remaining = arguments.iter();
        while let Some(argument) = remaining.next() {
            let (option, inline) =
                argument.split_once('=').map_or((&**argument, None), |(o, v)| (o, Some(v)));
            let mut value =
                || inline.or_else(|| remaining.next().map(String::as_str)).map(str::to_owned);
            match option {
                "-c" | "--config" => parsed.config = value().map(PathBuf::from),
                "--project" => parsed.projects.extend(value()),
                _ => parsed.rest.push(argument.clone()),
            }
        }
        parsed
    }

    /// `rest` without its filters, and without the options that pick tests.
    fn without_picks(&self) -> Vec<String> {
        let (mut kept, mut remaining) = (Vec::new(), self.rest.iter().peekable());
        while let Some(argument) = remaining.next() {
            let takes_value = argument.starts_with('-')
                && !argument.contains('=')
                && !SWITCHES.contains(&&**argument);
            let value = remaining.next_if(|next| takes_value && !next.starts_with('-'));
            let option = argument.split('=').next().unwrap_or_default();
            if option.starts_with('-') && !PICKING_OPTIONS.contains(&option) {
                kept.extend([argument].into_iter().chain(value).cloned());
            }
        }
        kept
    }

    /// Adds these patterns to `--grep-invert`, of which Playwright takes only one.
    fn exclude(&mut self, patterns: &[String]) {
        if patterns.is_empty() {
            return;
        }
        let given = ["--grep-invert", "-G", "-gv"].into_iter().find_map(|option| self.take(option));
        let (own, flags) =
            match given.as_deref().map(|it| (it, pattern!("^/(.*)/([gi]*)$").captures(it))) {
                Some((_, Some(literal))) => (Some(literal[1].to_owned()), literal[2].to_owned()),
                Some((plain, None)) => (Some(plain.to_owned()), "i".to_owned()),
                None => (None, String::new()),
            };
        let mut length = 0;
        let fitting = patterns.iter().take_while(|it| {
            length += it.len() + 1;
            length < MAX_ARGUMENT_BYTES
        });
        let all = Vec::from_iter(own.into_iter().chain(fitting.cloned())).join("|");
        self.rest.push(format!("--grep-invert=/{all}/{flags}"));
    }

    /// Removes an option from `rest`, and returns its value.
    pub fn take(&mut self, option: &str) -> Option<String> {
        let at = self.rest.iter().rposition(|each| each.split('=').next() == Some(option))?;
        let inline = self.rest.remove(at).split_once('=').map(|(_, value)| value.to_owned());
        let next = || (at < self.rest.len()).then(|| self.rest.remove(at));
        Some(inline.or_else(next).unwrap_or_default())
    }
}

#[derive(Clone, Debug, Default)]
pub struct SuiteOptions {
    /// Where the command was started.
    pub folder: PathBuf,
    /// Test filters, as `playwright test` takes them.
    pub filters: Vec<String>,
    pub shard: Option<crate::store::shard::Shard>,
    pub reset: Option<String>,
    pub runner: RunnerArguments,
    /// Extra environment variables for the tests.
    pub environment: Vec<(String, String)>,
    pub anchors: tenure_core::anchors::Anchors,
}

#[derive(Clone, Debug, Default)]
pub struct RunPlan {
    /// Only these test files, where the user's filters would select more.
    pub files: Option<Vec<PathBuf>>,
    /// Tests to leave out, each as a pattern for its title.
    pub excluded_tests: Vec<String>,
    /// The contents that Playwright reads instead of these files.
    pub overlay: BTreeMap<PathBuf, Vec<u8>>,
    /// Pages report their timers and requests.
    pub watches_pages: bool,
    /// No other test runs while one is paused.
    pub has_one_worker: bool,
    /// It is no error if no test runs.
    pub may_be_empty: bool,
}

impl SuiteOptions {
    pub fn selects_all(&self) -> bool {
        self.shard.is_none() && self.is_unfiltered()
    }

    /// All shards together would be the whole suite.
    pub fn is_unfiltered(&self) -> bool {
        self.filters.is_empty() && self.runner.projects.is_empty() && self.runner.rest.is_empty()
    }

    /// `instead` takes the place of the user's filters.
    pub fn arguments(&self, plan: &RunPlan, instead: Option<&[TestPlace]>) -> Vec<String> {
        let mut runner = self.runner.clone();
        if instead.is_some() {
            runner.rest = runner.without_picks();
        }
        // Leaving tests out would move others into or out of a shard.
        if self.shard.is_none() || plan.files.is_some() {
            runner.exclude(&plan.excluded_tests);
        }
        // Sharding a subset of the files would select different tests.
        let shard = self.shard.filter(|_| plan.files.is_none());
        let mut all = Vec::from_iter(shard.map(|shard| format!("--shard={shard}")));
        // Naming a file would select the tests that a filter by line leaves out.
        let is_by_line = self.filters.iter().any(|filter| pattern!(r":\d+$").is_match(filter));
        let exactly = |file: &PathBuf| {
            format!("/{}$/", regex::escape(&files::normalize_path(file).to_string_lossy()))
        };
        match (instead, &plan.files) {
            (Some(places), files) => {
                let wanted = places
                    .iter()
                    .filter(|(file, _)| files.as_ref().is_none_or(|it| it.contains(file)));
                all.extend(wanted.map(|(file, line)| {
                    exactly(file) + &line.map(|it| format!(":{it}")).unwrap_or_default()
                }));
            }
            (None, Some(files)) if !is_by_line => all.extend(files.iter().map(exactly)),
            _ => all.extend_from_slice(&self.filters),
        }
        all.extend(runner.rest);
        all.extend(plan.has_one_worker.then(|| "--workers=1".to_owned()));
        all.extend(runner.projects.iter().map(|name| format!("--project={name}")));
        all
    }
}

#[test]
fn only_what_picks_tests_is_dropped_from_the_arguments() {
    let given = "cart --grep pay --headed order --workers 2 --grep-invert @live --last-failed -g=x --timeout=9";
    let parsed = RunnerArguments::parse(&Vec::from_iter(given.split(' ').map(str::to_owned)));
    assert_eq!(
        parsed.without_picks().join(" "),
        "--headed --workers 2 --grep-invert @live --timeout=9"
    );
}

#[test]
fn tests_are_left_out_together_with_those_that_the_user_leaves_out() {
    for (given, merged) in
        [("--grep-invert=@live", "/@live|^a$/i"), ("--grep-invert=/Live/", "/Live|^a$/")]
    {
        let mut parsed = RunnerArguments::parse(&[given.to_owned()]);
        parsed.exclude(&["^a$".to_owned()]);
        assert_eq!(parsed.rest, [format!("--grep-invert={merged}")]);
    }
}
