//! The GitHub Actions workflows that `init` writes.

use std::path::Path;

use crate::sys::files;

pub const CHECK: &str = include_str!("../../../templates/init/workflow.yml");
const RECORD: &str = include_str!("../../../templates/init/record.yml");
const HEAL: &str = include_str!("../../../templates/init/heal.yml");
const SET_UP_STEPS: &str = include_str!("../../../templates/init/set-up-steps.yml");

/// For each lock file, the command that installs exactly its packages.
const INSTALL_COMMANDS: [(&str, &str); 3] = [
    ("package-lock.json", "npm ci"),
    ("pnpm-lock.yaml", "npx --yes corepack pnpm install --frozen-lockfile"),
    ("yarn.lock", "npx --yes corepack yarn install --frozen-lockfile"),
];

/// The names and texts of those that record and heal the project at `root`, in the repository `top`.
pub fn for_healing(root: &Path, top: &Path) -> [(&'static str, String); 2] {
    let folders = root.ancestors().take_while(|folder| folder.starts_with(top));
    let install = folders
        .flat_map(|folder| INSTALL_COMMANDS.iter().find(|(lock, _)| folder.join(lock).exists()))
        .next()
        .map_or("npm install", |(_, command)| command);
    // A string of JSON is one of YAML too.
    let folder = serde_json::Value::from(format!("./{}", files::relative(root, top)));
    let fill_in = |template: &str| {
        let steps = SET_UP_STEPS.replace("INSTALL_PACKAGES", install);
        template.replace("SET_UP_STEPS\n", &steps).replace("PROJECT_FOLDER", &folder.to_string())
    };
    [("tenure-record.yml", fill_in(RECORD)), ("tenure-heal.yml", fill_in(HEAL))]
}
