//! `tenure merge`: combines the shards' results of `record` or `heal`.

use std::path::Path;

use crate::cli::args::MergeArguments;
use crate::cli::console::Console;
use crate::cli::output::{Output, display_paths};
use crate::cli::settings;
use crate::commands::heal::{self, HealReport};
use crate::commands::record::RecordedRun;
use crate::store::shard;
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub async fn merge(flags: &MergeArguments, folder: &Path, console: &Console) -> Result<Output> {
    let options = settings::for_test_run(&flags.playwright, &flags.reset, folder)?;
    let root = settings::project_root(&flags.playwright, folder)?;
    let paths =
        if flags.paths.is_empty() { vec![root.join(shard::FOLDER)] } else { flags.paths.clone() };
    let places = display_paths(&paths, folder).join(" and ");
    let records = shard::load_results::<RecordedRun>(&paths, "record")?;
    let heals = shard::load_results::<HealReport>(&paths, "heal")?;
    match (records.into_iter().map(|each| each.1).reduce(RecordedRun::merge), heals.is_empty()) {
        (Some(recorded), true) => {
            let report = recorded.save_to_baseline(&root)?;
            if flags.paths.is_empty() {
                // Otherwise they would mix with the next run's.
                for file in shard::result_files(&paths, "record") {
                    let _ = files::remove(&file);
                }
            }
            Ok(super::record_output(&report, "test", folder))
        }
        (None, false) => {
            let report = heal::merge::merge(heals, &options, flags.write, console).await?;
            Ok(super::heal_output(&report, folder))
        }
        (None, true) => Err(Error::Usage(format!(
            "there is no result of `record --shard` or `heal --shard` in {places}"
        ))),
        (Some(_), false) => Err(Error::Usage(format!(
            "{places} has results of both `record` and `heal`; name the files of one"
        ))),
    }
}
