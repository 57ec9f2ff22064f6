//! The tools `get_failures` and `submit_repair`. Both run `heal`, with the agent's submitted
//! repairs, and return the page at each failure.

use std::path::Path;
use std::rc::Rc;

use serde_json::{Value, json};

use super::session::{McpSession, json_output, no_model, truncate_outline};
use super::tools;
use crate::cli::args::{HealArguments, SuiteArguments};
use crate::cli::heal_with;
use crate::cli::output::Output;
use crate::commands::heal::{AgentSubmission, Assistance};
use crate::runtime::chain;
use crate::sys::error::{Error, Result};
use crate::sys::{files, secrets};

fn array_items<'a>(report: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> {
    report[name].as_array().into_iter().flatten()
}

impl McpSession<'_> {
    /// Runs `heal`, and adds to each failure and suggestion the page on which it happened.
    async fn heal(
        &self,
        only: Option<&Path>,
        write: bool,
        submissions: Vec<Rc<AgentSubmission>>,
    ) -> Result<Output> {
        let filter = |path: &Path| match chain::is_chain(path) {
            true => path.display().to_string(),
            false => format!(
                "/{}/",
                regex::escape(&files::project_relative(path, &self.root)).replace('/', r"[\\/]")
            ),
        };
        let suite = SuiteArguments {
            shard: None,
            filters: Vec::from_iter(only.map(filter)),
            flow: self.flow.clone(),
        };
        let flags = HealArguments {
            write,
            interactive: false,
            modernize: false,
            dump_cases: None,
            suite,
            chain: Default::default(),
            model: no_model(),
        };
        let assistance = Rc::new(Assistance {
            submissions,
            page_outlines: Some(Default::default()),
            model: None,
        });
        let mut output = heal_with(&flags, assistance.clone(), self.folder, self.console).await?;
        let pages = assistance.page_outlines.as_ref().map(|pages| pages.take()).unwrap_or_default();
        for (list, key) in [("leftovers", "locator"), ("repairs", "old")] {
            let entries =
                output.json.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
            for entry in entries.filter(|entry| entry["outcome"] != "safe") {
                let page = entry[key].as_str().and_then(|locator| pages.get(locator));
                entry["page"] = json!(page.map(|page| truncate_outline(&secrets::redact(page))));
            }
        }
        Ok(output)
    }

    pub async fn get_failures(&self, tools::Failures { path }: tools::Failures) -> Result<Output> {
        let path = path.map(|path| self.resolve_project_path(&path)).transpose()?;
        self.heal(path.as_deref(), false, Vec::new()).await
    }

    /// Runs the whole suite, since any test may use the locator.
    pub async fn submit_repair(
        &mut self,
        tools::Repair { file, old_locator, new_locator, open_first }: tools::Repair,
    ) -> Result<Output> {
        let path = self.resolve_project_path(&file)?;
        if !path.is_file() {
            return Err(Error::Usage(format!("there is no file {file}")));
        }
        let read =
            |text: &Option<String>| text.as_deref().map(AgentSubmission::parse_locator).transpose();
        let submission = read(&new_locator).and_then(|new| {
            let old = AgentSubmission::parse_locator(&old_locator)?;
            let file = files::project_relative(&path, &self.root);
            AgentSubmission::new(file, old, new, read(&open_first)?)
        });
        let submission = match submission {
            Ok(submission) => Rc::new(submission),
            Err(reason) => return json_output(json!({ "status": "rejected", "reason": reason })),
        };
        self.submissions
            .retain(|other| (&other.file, &other.old) != (&submission.file, &submission.old));
        let all = self.submissions.iter().chain([&submission]).cloned().collect();
        let mut output =
            self.heal(Some(&*path).filter(|path| chain::is_chain(path)), true, all).await?;
        if output.exit_code < 2 {
            let (status, reason) = submission_status(&submission, &output.json);
            self.submissions.extend((status == "pending").then_some(submission));
            output.json["status"] = status.into();
            output.json["reason"] = reason.into();
        }
        Ok(output)
    }
}

fn submission_status(submission: &AgentSubmission, report: &Value) -> (&'static str, String) {
    let old = json!(submission.old.to_string());
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let is_own = |repair: &&Value| {
        repair["old"] == old && text(&repair["reason"]).starts_with(AgentSubmission::AUTHOR)
    };
    let own: Vec<&Value> = array_items(report, "repairs").filter(is_own).collect();
    let waiting = own.iter().find(|repair| repair["status"] != "written");
    let left = array_items(report, "leftovers").find(|each| each["locator"] == old);
    match (waiting, own.first(), submission.rejection.take(), left) {
        (Some(repair), ..) if repair["proven"] == true => ("pending", format!("it is proven, but needs a person's approval in `tenure review`: {}", text(&repair["why_held"]))),
        (Some(repair), ..) if repair["outcome"] == "suggested" => ("pending", format!("it is not known to be the same element, so it needs a person's approval in `tenure review`: {}", text(&repair["why_held"]))),
        (Some(repair), ..) => ("pending", format!("it is not proven, so nothing was written: {}", text(&repair["why_unproven"]))),
        (_, Some(repair), ..) => ("accepted", format!("it is proven and written, as {}", text(&repair["new"]))),
        (_, _, Some(reason), _) => ("rejected", reason),
        (.., Some(left)) => ("rejected", format!("{}: {}", text(&left["cause"]), text(&left["detail"]))),
        _ => (
            "rejected",
            "no test breaks at that locator in that file. A locator that finds its element, or that an \
             assertion expects to find nothing, is not changed: pointing it elsewhere would weaken the test"
                .to_owned(),
        ),
    }
}
