//! `record --from-trace`: builds a baseline from the DOM snapshots in a passing run's trace.

use std::path::{Path, PathBuf};

use tenure_core::locator::Locator;
use tenure_core::matcher::{BaselineEntry, Fingerprinter};
use tenure_core::secrets::is_password_label;

use super::{RecordReport, update_baseline};
use crate::formats::recording::{self, Trace};
use crate::runtime::cdp::{ContextOptions, Page};
use crate::runtime::environment::{Environment, LaunchedBrowser, Project};
use crate::runtime::playwright::SuiteOptions;
use crate::store::{Baseline, LocatorObservation};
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
    let found = paths.iter().flat_map(|path| recording::find_recordings(path, 8));
    let traces: Vec<PathBuf> = found.filter(is_trace).collect();
    if traces.is_empty() {
        let fix = "Run the tests with `--trace on`, and pass test-results or a trace.zip.";
        return Err(Error::input(&paths[0], None, "there is no trace here", fix));
    }
    Baseline::load(&root)?;
    let launched = Environment::for_pages(&root).await?.launch_browser().await?;
    secrets::remember_variables(secrets::environment());
    let (mut passed, mut failed, mut all) = (0, Vec::new(), Vec::new());
    for path in &traces {
        ui.progress(&format!("Reading {}", path.display()));
        let mut trace = Trace::open(path)?;
        let (file, test) = identify_test(&trace, path, &root)?;
        if trace.failure().is_some() {
            failed.push(test);
            continue;
        }
        for (locator, baseline_entry) in baseline_entries(&mut trace, path, &launched).await? {
            let (file, test) = (file.clone(), test.clone());
            all.push(LocatorObservation { file, test, locator, baseline_entry });
        }
        passed += 1;
    }
    Ok(RecordReport { passed, failed, ..update_baseline(&root, |_| false, all)? })
}

/// The test's file in this project, and its name. A trace has the path from the config's `testDir`.
fn identify_test(trace: &Trace, path: &Path, root: &Path) -> Result<(String, String)> {
    let title = trace.context_option("title").unwrap_or_default();
    let Some((place, titles)) = title.split_once(" › ") else {
        let fix = "Pass a trace that `playwright test --trace on` wrote.";
        return Err(Error::input(path, None, "this trace does not name its test", fix));
    };
    let named = place.rsplit_once(':').map_or(place, |(file, _)| file).replace('\\', "/");
    let mut all = ignore::Walk::new(root).flatten().map(ignore::DirEntry::into_path);
    let file = all.find(|file| file.ends_with(&named));
    let file = file.map_or(named.clone(), |file| files::relative(&file, root));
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
    for (index, call) in calls.iter().enumerate() {
        let has_matched = call.error.is_none() && call.params["isNot"] != true;
        let selector = call.params["selector"].as_str().filter(|_| has_matched);
        let Some(locator) = selector.and_then(Locator::from_selector) else { continue };
        let document = trace.document_for_call(call.id, call.method == "expect");
        let Some(document) = document else { continue };
        let file = folder.write(&format!("{index}.html"), document.to_static_html(&sheets))?;
        page.goto(url::Url::from_file_path(&file).as_ref().map_or("", url::Url::as_str)).await?;
        let (mut snapshot, code) = (page.snapshot().await?, locator.to_string());
        (snapshot.url, has_pages) = (document.url, true);
        let handles = page.query(&locator).await.unwrap_or_default();
        let found: Vec<_> = handles.into_iter().filter_map(|it| snapshot.find_handle(it)).collect();
        let input_type = found.first().and_then(|id| snapshot[*id].attribute("type"));
        if (is_password_label(&code) || input_type == Some("password"))
            && let Some(typed) = call.params["value"].as_str().or(call.params["text"].as_str())
        {
            secrets::remember_password(typed);
        }
        let fingerprinter = Fingerprinter {
            page: &snapshot,
            test_id_attribute: options.test_id_attribute(),
            dynamic_values: &[],
            locator: &code,
        };
        // Drop the layout: without its images and fonts, the page is laid out differently.
        let entry = BaselineEntry::capture(&fingerprinter, &found);
        all.extend(entry.map(|entry| (code, BaselineEntry { layout: None, ..entry })));
    }
    page.close().await;
    if !has_pages && calls.iter().any(|call| !call.params["selector"].is_null()) {
        let fix = "Trace the run with snapshots on, as `--trace on` does.";
        return Err(Error::input(path, None, "this trace has no DOM snapshots", fix));
    }
    Ok(all)
}
