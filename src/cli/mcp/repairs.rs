//! `get_failures` and `submit_repair`: `heal`, with the pages at its breaks and the agent's advice.

use std::path::Path;
use std::rc::Rc;

use serde_json::{Value, json};

use super::session::{Session, answer, no_model, shortened};
use super::tools;
use crate::cli::arguments::{HealArguments, SuiteArguments};
use crate::cli::heal_with;
use crate::cli::output::Output;
use crate::commands::heal::{Advice, Submission};
use crate::runtime::chain;
use crate::sys::error::{Error, Result};
use crate::sys::files;

fn list<'a>(report: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> {
    report[name].as_array().into_iter().flatten()
}

impl Session<'_> {
    /// Each failure gets the page at which it broke.
    async fn heal(
        &self,
        only: Option<&Path>,
        write: bool,
        submissions: Vec<Rc<Submission>>,
    ) -> Result<Output> {
        let filter = |path: &Path| match chain::is_chain(path) {
            true => path.display().to_string(),
            false => format!(
                "/{}/",
                regex::escape(&files::in_project(path, &self.root)).replace('/', r"[\\/]")
            ),
        };
        let suite = SuiteArguments {
            shard: None,
            filters: Vec::from_iter(only.map(filter)),
            flow: self.flow.clone(),
        };
        let flags = HealArguments {
            write,
            modernize: false,
            suite,
            chain: Default::default(),
            model: no_model(),
        };
        let advice = Rc::new(Advice { submissions, pages: Some(Default::default()), model: None });
        let mut output = heal_with(&flags, advice.clone(), self.folder, self.console).await?;
        let pages = advice.pages.as_ref().map(|pages| pages.take()).unwrap_or_default();
        for leftover in
            output.json.get_mut("leftovers").and_then(Value::as_array_mut).into_iter().flatten()
        {
            leftover["page"] = json!(
                leftover["locator"]
                    .as_str()
                    .and_then(|locator| pages.get(locator))
                    .map(|page| shortened(page))
            );
        }
        Ok(output)
    }

    pub async fn failures(&self, tools::Failures { path }: tools::Failures) -> Result<Output> {
        self.heal(path.map(|path| self.inside(&path)).transpose()?.as_deref(), false, Vec::new())
            .await
    }

    /// A suite runs whole, since any test may use the locator.
    pub async fn submit(
        &mut self,
        tools::Repair { file, old_locator, new_locator, open_first }: tools::Repair,
    ) -> Result<Output> {
        let path = self.inside(&file)?;
        if !path.is_file() {
            return Err(Error::Usage(format!("there is no file {file}")));
        }
        let read = |text: &Option<String>| text.as_deref().map(Submission::locator).transpose();
        let submission = read(&new_locator).and_then(|new| {
            Submission::new(
                files::in_project(&path, &self.root),
                Submission::locator(&old_locator)?,
                new,
                read(&open_first)?,
            )
        });
        let submission = match submission {
            Ok(submission) => Rc::new(submission),
            Err(reason) => return answer(json!({ "status": "rejected", "reason": reason })),
        };
        self.submissions
            .retain(|other| (&other.file, &other.old) != (&submission.file, &submission.old));
        let all = self.submissions.iter().chain([&submission]).cloned().collect();
        let mut output =
            self.heal(Some(&*path).filter(|path| chain::is_chain(path)), true, all).await?;
        if output.code < 2 {
            let (status, reason) = verdict(&submission, &output.json);
            self.submissions.extend((status == "pending").then_some(submission));
            (output.json["status"], output.json["reason"]) = (status.into(), reason.into());
        }
        Ok(output)
    }
}

fn verdict(submission: &Submission, report: &Value) -> (&'static str, String) {
    let (old, text) = (json!(submission.old.to_string()), |value: &Value| {
        value.as_str().unwrap_or_default().to_owned()
    });
    let is_own = |repair: &&Value| {
        repair["old"] == old && text(&repair["reason"]).starts_with(Submission::AUTHOR)
    };
    let own: Vec<&Value> = list(report, "repairs").filter(is_own).collect();
    let waiting = own.iter().find(|repair| repair["status"] != "written");
    let left = list(report, "leftovers").find(|each| each["locator"] == old);
    match (waiting, own.first(), submission.rejection.take(), left) {
        (Some(repair), ..) if repair["proven"] == true => ("pending", format!("it is proven, and waits in `tenure review` for a person: {}", text(&repair["why_held"]))),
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
