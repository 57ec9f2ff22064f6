//! `tenure merge`.

use std::path::Path;

use crate::cli::arguments::MergeArguments;
use crate::cli::console::Console;
use crate::cli::output::{Output, shown};
use crate::cli::settings;
use crate::commands::heal::{self, Healed};
use crate::commands::record::Take;
use crate::runtime::project::Project;
use crate::store::shard;
use crate::sys::error::{Error, Result};

pub async fn merge(flags: &MergeArguments, folder: &Path, console: &Console) -> Result<Output> {
    let options = settings::for_run(&flags.playwright, &flags.reset, folder)?;
    let root = Project::find_existing(folder, options.runner.config.as_deref())?.root;
    let paths =
        if flags.paths.is_empty() { vec![root.join(shard::FOLDER)] } else { flags.paths.clone() };
    let places = paths.iter().map(|path| shown(path, folder)).collect::<Vec<_>>().join(" and ");
    let (takes, heals) =
        (shard::gather::<Take>(&paths, "record")?, shard::gather::<Healed>(&paths, "heal")?);
    let output = match (takes.into_iter().map(|each| each.1).reduce(Take::and), heals.is_empty()) {
        (Some(take), true) => super::recorded(&take.store(&root)?, "test", folder),
        (None, false) => {
            super::healed(&heal::merge::merge(heals, &options, flags.write, console).await?, folder)
        }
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
    // A recording that is merged would be in the way of the next run's results.
    if flags.paths.is_empty() && output.json.get("locators").is_some() {
        let _ = std::fs::remove_dir_all(&paths[0]);
    }
    Ok(output)
}
