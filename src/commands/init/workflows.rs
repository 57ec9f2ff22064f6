//! The GitHub Actions workflows that `init` writes.

use std::path::Path;

use crate::sys::files;

type Template = (&'static str, &'static str);

pub const CHECK: Template = ("tenure.yml", include_str!("../../../templates/init/check.yml"));
pub const RECORD: Template =
    ("tenure-record.yml", include_str!("../../../templates/init/record.yml"));
pub const HEAL: Template = ("tenure-heal.yml", include_str!("../../../templates/init/heal.yml"));
const BUILD_STEPS: &str = include_str!("../../../templates/init/build-steps.yml");
const PACKAGE_STEPS: &str = include_str!("../../../templates/init/package-steps.yml");

/// For each lock file, the command that installs exactly its packages.
const INSTALL_COMMANDS: [(&str, &str); 3] = [
    ("package-lock.json", "npm ci"),
    ("pnpm-lock.yaml", "npx --yes corepack pnpm install --frozen-lockfile"),
    ("yarn.lock", "npx --yes corepack yarn install --frozen-lockfile"),
];

/// The workflow for the project at `root`, in the repository `top`. If tenure `is_package` of the
/// project, that one runs. Otherwise it is built from source. It never comes from a registry by name.
pub fn render(template: &str, root: &Path, top: &Path, is_package: bool) -> String {
    let folders = root.ancestors().take_while(|folder| folder.starts_with(top));
    let install = folders
        .flat_map(|folder| INSTALL_COMMANDS.iter().find(|(lock, _)| folder.join(lock).exists()))
        .next()
        .map_or("npm install", |(_, command)| command);
    let packages = PACKAGE_STEPS.replace("INSTALL_PACKAGES", install);
    // A string of JSON is one of YAML too.
    let quoted =
        |folder| serde_json::Value::from(format!("./{}", files::relative(folder, top))).to_string();
    let (program, build, get_tenure, home) = match is_package {
        true => ("npx --no-install tenure", "", &*packages, root),
        false => ("tenure", BUILD_STEPS, BUILD_STEPS, top),
    };
    template
        .replace("GET_TENURE\n", get_tenure)
        .replace("GET_TENURE_AND_PACKAGES\n", &format!("{build}{packages}"))
        .replace("RUN_TENURE", program)
        .replace("TENURE_FOLDER", &quoted(home))
        .replace("PROJECT_FOLDER", &quoted(root))
}
