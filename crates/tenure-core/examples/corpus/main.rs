//! Measures and fits the matcher on the pages that `benches/corpus/collect.mjs` saved; see
//! `docs/benchmarks.md`.
//!
//! Its arguments are the collector's `pages` folder, then one of these:
//!
//! - `score` scores the apps that may be tuned on, and `score --held-out` the others.
//! - `misses` also lists the cases that were not right, and `labels` a sample of the labels.
//! - `deletions` is like `misses`, for every control of each page and within one release.
//! - `fit` scores weights that were fitted without each app, then prints those fitted on all.

mod fit;
mod labels;
mod score;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use labels::App;
use score::Score;
use tenure_core::matcher::benchmark::{FEATURES, WEIGHTS};

fn print_scores(apps: &[App], score: impl Fn(&App) -> Score) {
    println!("{}", Score::HEADING);
    let mut total = Score::default();
    for app in apps {
        let own = score(app);
        println!("{}", own.row(&app.name));
        total.add(own);
    }
    println!("{}", total.row("All"));
}

fn run(folder: &Path, arguments: &[&str]) -> Result<(), Box<dyn Error>> {
    let mut apps =
        labels::read_apps(folder, arguments == ["score", "--held-out"]).map_err(|error| {
            format!("{}: {error}. Run benches/corpus/collect.mjs", folder.display())
        })?;
    if arguments == ["deletions"] {
        apps = apps.into_iter().map(App::with_every_control).collect();
    }
    match arguments {
        ["score"] | ["score", "--held-out"] => print_scores(&apps, |app| Score::of(app, &WEIGHTS)),
        ["misses" | "deletions"] => print_scores(&apps, |app| {
            let score = Score::of(app, &WEIGHTS);
            score.misses.iter().for_each(|miss| eprintln!("{miss}"));
            score
        }),
        ["labels"] => {
            let cases = apps.iter().flat_map(|app| &app.cases);
            cases.step_by(10).for_each(|case| println!("{}", case.describe()));
        }
        ["fit"] => {
            let examples: Vec<_> = apps.iter().map(|app| (&app.name, fit::examples(app))).collect();
            let without = |name: &str| {
                fit::fit(examples.iter().filter(|it| it.0 != name).map(|it| &it.1[..]))
            };
            print_scores(&apps, |app| Score::of(app, &without(&app.name)));
            for (feature, weight) in FEATURES.iter().zip(without("").0) {
                println!("{feature:?} = {weight:.2},");
            }
        }
        _ => {
            return Err(
                "usage: corpus FOLDER score [--held-out] | misses | deletions | labels | fit"
                    .into(),
            );
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let folder = Path::new(arguments.first().map_or("", String::as_str));
    match run(folder, &Vec::from_iter(arguments.iter().skip(1).map(String::as_str))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("corpus: {error}");
            ExitCode::from(2)
        }
    }
}
