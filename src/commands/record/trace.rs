//! `record --from-trace`: builds a baseline from the DOM snapshots in a passing run's trace.

use std::path::{Path, PathBuf};

use tenure_core::locator::Locator;
use tenure_core::matcher::{BaselineEntry, Fingerprinter};
use tenure_core::secrets::is_password_label;

use super::RecordReport;
use crate::formats::recording::{self, Trace};
use crate::runtime::cdp::{ContextOptions, Page};
use crate::runtime::environment::{Environment, LaunchedBrowser, Project};
use crate::runtime::playwright::SuiteOptions;
use crate::store::{Baseline, LocatorObservation, StoreLock};
use crate::sys::error::{Error, Result};
use crate::sys::temp::TempFolder;
use crate::sys::ui::Ui;
use crate::sys::{files, secrets};

pub async fn record_traces(
    paths: &[PathBuf],
    options: &SuiteOptions,
    ui: &dyn Ui,
) -> Result<RecordReport> {
    let root = Project::find_existing(&options.folder, options.runner.config.as_deref())?.root;
    let is_trace =
        |file: &PathBuf| paths.contains(file) || file.extension().is_some_and(|each| each == "zip");
    let traces: Vec<PathBuf> = paths
        .iter()
        .flat_map(|path| recording::find_recordings(path, 8))
        .filter(is_trace)
        .collect();
    if traces.is_empty() {
        return Err(Error::input(
            &paths[0],
            None,
            "there is no trace here",
            "Run the tests with `--trace on`, and pass test-results or a trace.zip.",
        ));
    }
    Baseline::load(&root)?;
    let launched = Environment::for_pages(&root).await?.launch_browser().await?;
    secrets::remember_variables(secrets::environment());
    let (mut recorded, mut all) = (RecordReport::default(), Vec::new());
    for path in &traces {
        ui.progress(&format!("Reading {}", path.display()));
        let mut trace = Trace::open(path)?;
        let (file, test) = identify_test(&trace, path, &root)?;
        match trace.failure() {
            Some(_) => recorded.failed.push(test),
            None => {
                let seen = baseline_entries(&mut trace, path, &launched).await?;
                all.extend(seen.into_iter().map(|(locator, baseline_entry)| LocatorObservation {
                    file: file.clone(),
                    test: test.clone(),
                    locator,
                    baseline_entry,
                }));
                recorded.passed += 1;
            }
        }
    }
    let _lock = StoreLock::acquire(&root)?;
    let mut baseline = Baseline::load(&root)?;
    baseline.replace_tests(|_| false, all);
    Ok(RecordReport {
        locators: baseline.locator_count(),
        changed_files: baseline.save()?,
        ..recorded
    })
}

/// The test's file in this project, and its name. A trace has the path from the config's `testDir`.
fn identify_test(trace: &Trace, path: &Path, root: &Path) -> Result<(String, String)> {
    let title = trace.context_option("title").unwrap_or_default();
    let untitled = || {
        Error::input(
            path,
            None,
            "this trace does not name its test",
            "Pass a trace that `playwright test --trace on` wrote.",
        )
    };
    let (place, titles) = title.split_once(" › ").ok_or_else(untitled)?;
    let named = place.rsplit_once(':').map_or(place, |(file, _)| file).replace('\\', "/");
    let mut files = ignore::Walk::new(root)
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|file| file.ends_with(&named));
    let file = files.next().map_or(named.clone(), |file| files::relative(&file, root));
    Ok((file.clone(), format!("{file} › {titles}")))
}

async fn baseline_entries(
    trace: &mut Trace,
    path: &Path,
    launched: &LaunchedBrowser,
) -> Result<Vec<(String, BaselineEntry)>> {
    let (sheets, mut all) = (trace.style_sheets()?, Vec::new());
    let mut options = ContextOptions::default();
    options.test_id_attribute = trace.context_option("testIdAttributeName");
    let page = Page::open(&launched.browser, &options, &launched.engine, "").await?;
    let folder = TempFolder::new()?;
    let (calls, mut has_pages) = (trace.calls(), false);
    for (index, call) in calls
        .iter()
        .enumerate()
        .filter(|(_, call)| call.error.is_none() && call.params["isNot"] != true)
    {
        let Some(locator) = call.params["selector"].as_str().and_then(Locator::from_selector)
        else {
            continue;
        };
        let Some(document) = trace.document_for_call(call.id, call.method == "expect") else {
            continue;
        };
        let file = folder.write(&format!("{index}.html"), document.to_static_html(&sheets))?;
        page.goto(url::Url::from_file_path(&file).as_ref().map_or("", url::Url::as_str)).await?;
        let (mut snapshot, code) = (page.snapshot().await?, locator.to_string());
        (snapshot.url, has_pages) = (document.url, true);
        let found: Vec<_> = page
            .query(&locator)
            .await
            .unwrap_or_default()
            .into_iter()
            .filter_map(|handle| snapshot.find_handle(handle))
            .collect();
        if is_password_label(&code)
            || found.first().is_some_and(|id| snapshot[*id].attribute("type") == Some("password"))
        {
            call.params["value"]
                .as_str()
                .or(call.params["text"].as_str())
                .inspect(|typed| secrets::remember_password(typed));
        }
        let fingerprinter = Fingerprinter {
            page: &snapshot,
            test_id_attribute: options.test_id_attribute(),
            dynamic_values: &[],
            locator: &code,
        };
        // Drop the layout: without its images and fonts, the page is laid out differently.
        all.extend(
            BaselineEntry::capture(&fingerprinter, &found)
                .map(|seen| (code.clone(), BaselineEntry { layout: None, ..seen })),
        );
    }
    page.close().await;
    match has_pages || calls.iter().all(|call| call.params["selector"].is_null()) {
        true => Ok(all),
        false => Err(Error::input(
            path,
            None,
            "this trace has no DOM snapshots",
            "Trace the run with snapshots on, as `--trace on` does.",
        )),
    }
}
