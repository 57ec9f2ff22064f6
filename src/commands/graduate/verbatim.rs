//! Heals and modernizes the locators in a chain's verbatim code, which a replay cannot inspect.

use std::path::Path;

use tenure_core::flow::{Action, Check, Flow, Note, named_wait};
use tenure_core::text::pattern;

use super::GraduateOptions;
use crate::commands::heal;
use crate::formats::recording;
use crate::runtime::chain;
use crate::runtime::environment::Environment;
use crate::runtime::environment::EnvironmentOptions;
use crate::sys::error::Result;
use crate::sys::ui::Ui;

/// Returns the flow with that code updated. `None` if there is nothing to do, or if the chain
/// fails; the replay that follows reports that failure.
pub async fn heal_verbatim_code(
    recording: &Path,
    flow: &Flow,
    env: &Environment,
    options: &GraduateOptions,
    ui: &dyn Ui,
) -> Result<Option<Flow>> {
    let code = flow.steps.iter().filter_map(|step| match (step.op.action(), step.op.check()) {
        (Some(Action::Code(code)), _) | (_, Some(Check::Code(code))) => Some(code.as_str()),
        _ => None,
    });
    let locates = pattern!(
        r#"\.(locator|getBy\w+|frameLocator)\(|page\.(click|fill|check|selectOption|textContent|waitForSelector)\(['"`]"#
    );
    let verbatim: Vec<&str> =
        code.filter(|code| locates.is_match(code) && named_wait::name(code).is_none()).collect();
    if verbatim.is_empty() || flow.source.format != recording::CHAIN_FORMAT {
        return Ok(None);
    }
    ui.announce(&format!("Running the chain on {}, to check the locators in its code", env.origin));
    let options = chain::ChainOptions {
        environment: EnvironmentOptions {
            base_url: Some(env.base_url.clone()),
            ..options.environment.clone()
        },
        timeout: options.timeout,
        anchors: options.anchors.clone(),
        ..chain::ChainOptions::default()
    };
    let Some(improved) = heal::chain::improve(recording, &verbatim, &options, ui).await? else {
        return Ok(None);
    };
    let (mut flow, _) =
        recording::read_chain(recording, improved.text.trim_start_matches('\u{feff}'))?;
    env.rebase(&mut flow)?;
    for (call, repair) in improved.repairs {
        flow.notes.push(Note::healed(call, &repair.old, &repair.element, &repair.reason));
    }
    Ok(Some(flow))
}
