//! `tenure merge`: combines the shards' results of `record` or `heal`.

use std::path::Path;

use crate::cli::args::MergeArguments;
use crate::cli::console::Console;
use crate::cli::output::{Output, display_path};
use crate::cli::settings;
use crate::commands::heal::{self, HealReport};
use crate::commands::record::RecordedRun;
use crate::runtime::project::Project;
use crate::store::shard;
use crate::sys::error::{Error, Result};

pub async fn merge(flags: &MergeArguments, folder: &Path, console: &Console) -> Result<Output> {
    let options = settings::for_test_run(&flags.playwright, &flags.reset, folder)?;
    let root = Project::find_existing(folder, options.runner.config.as_deref())?.root;
    let paths =
        if flags.paths.is_empty() { vec![root.join(shard::FOLDER)] } else { flags.paths.clone() };
    let places =
        paths.iter().map(|path| display_path(path, folder)).collect::<Vec<_>>().join(" and ");
    let (takes, heals) = (
        shard::load_results::<RecordedRun>(&paths, "record")?,
        shard::load_results::<HealReport>(&paths, "heal")?,
    );
    let output =
        match (takes.into_iter().map(|each| each.1).reduce(RecordedRun::merge), heals.is_empty()) {
            (Some(take), true) => {
                super::record_output(&take.save_to_baseline(&root)?, "test", folder)
            }
            (None, false) => super::heal_output(
                &heal::merge::merge(heals, &options, flags.write, console).await?,
                folder,
            ),
            (None, true) => {
                return Err(Error::Usage(format!(
                    "there is no result of `record --shard` or `heal --shard` in {places}"
                )));
            }
            (Some(_), false) => {
                return Err(Error::Usage(format!(
                    "{places} has results of both `record` and `heal`; name the files of one"
                )));
            }
        };
    // Remove merged `record` results, so that they do not mix with the next run's.
    if flags.paths.is_empty() && output.json.get("locators").is_some() {
        let _ = std::fs::remove_dir_all(&paths[0]);
    }
    Ok(output)
}
