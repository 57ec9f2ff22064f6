//! One chain, ready to be played.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use serde_json::json;
use tenure_core::flow::{Action, Flow, Gesture, Op};
use tenure_core::secrets::names_a_password;
use tenure_core::text::pattern;

use super::spelling::Speller;
use super::venue::Venue;
use super::{Manner, Options, Play, Played, Script};
use crate::formats::recording::{self, ChainStep};
use crate::runtime::playwright::{Line, Switchboard, Usage, Witness};
use crate::runtime::project::{Project, find_upload};
use crate::store::Baseline;
use crate::sys::env::read_placeholder;
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};
use crate::sys::process::{Group, Log, node_tool};
use crate::sys::ui::Audience;

const SCRIPTS: [(&str, &str); 3] = [
    ("player.cjs", include_str!("../../../js/chain/player.cjs")),
    ("operations.cjs", include_str!("../../../js/chain/operations.cjs")),
    ("evidence.cjs", include_str!("../../../js/chain/evidence.cjs")),
];

/// Its script must be one that `source` can edit.
const LARGEST_CHAIN: usize = 4 << 20;
/// Playwright closes its browser itself when it is interrupted.
const GRACE: Duration = Duration::from_secs(10);

pub struct Stage<'a> {
    pub options: &'a Options,
    pub audience: &'a dyn Audience,
    pub script: Script,
    pub witness: Witness,
    pub baseline: Rc<Baseline>,
    /// The chain's path in the project.
    pub file: String,
    pub(super) venue: Rc<Venue>,
    pub(super) flow: Flow,
}

impl<'a> Stage<'a> {
    pub async fn open(
        path: &Path,
        options: &'a Options,
        audience: &'a dyn Audience,
    ) -> Result<Self> {
        let text = files::read_exactly(path)?;
        if text.len() > LARGEST_CHAIN {
            return Err(Error::input(
                path,
                None,
                "the chain is larger than 4 MB",
                "Keep one flow in a chain.",
            ));
        }
        let read = read(path, &text)?;
        let project = Project::find(&options.folder, options.runner.config.as_deref())?;
        let baseline = Rc::new(Baseline::load(&project.root)?);
        for key in &read.0.placeholders {
            read_placeholder(key)?;
        }
        let venue = Rc::new(Venue::prepare(project, &read.0, options, audience).await?);
        let path = path.real().map_err(Error::file("read", path))?;
        let stage = Self::new(&path, text, read, venue, baseline, options, audience)?;
        stage.venue.project.clear_evidence(&stage.evidence_name());
        Ok(stage)
    }

    /// The same chain with other text, which is not on disk.
    pub fn edited(&self, text: String) -> Result<Self> {
        let (path, venue, baseline) =
            (&self.script.path, Rc::clone(&self.venue), Rc::clone(&self.baseline));
        let read = read(path, &text)?;
        let edited = Self::new(path, text, read, venue, baseline, self.options, self.audience)?;
        self.witness.secrets().iter().for_each(|secret| edited.witness.keep_secret(secret));
        Ok(edited)
    }

    fn new(
        path: &Path,
        text: String,
        (flow, mut calls): (Flow, Vec<ChainStep>),
        venue: Rc<Venue>,
        baseline: Rc<Baseline>,
        options: &'a Options,
        audience: &'a dyn Audience,
    ) -> Result<Self> {
        let root = &venue.project.root;
        for (call, number) in
            calls.iter_mut().zip(1..).filter(|(call, _)| call.tool == "file_upload")
        {
            for upload in call.ops.iter_mut().flat_map(Op::uploads) {
                *upload = root
                    .join(find_upload(upload, number, path, &options.folder, root)?)
                    .display()
                    .to_string();
            }
        }
        let flagged = options.oracle.checks();
        let speller = Speller {
            path,
            flow: &flow,
            origin: &venue.origin,
            flagged: &flagged,
            text: String::new(),
            pieces: Vec::new(),
        };
        let script = speller.script(text, &calls)?;
        let witness = Witness::new(root, &[], &options.anchors);
        witness.sources.add(Rc::clone(&script.source));
        let named = flow
            .placeholders
            .iter()
            .filter_map(|key| read_placeholder(key).ok())
            .filter(|secret| !secret.is_public);
        named.for_each(|secret| witness.keep_secret(&secret.value));
        // A run that stops early must not print a password that it never got to type.
        passwords(&flow).for_each(|(_, password)| witness.keep_secret(password));
        Ok(Self {
            options,
            audience,
            file: witness.relative(path),
            script,
            witness,
            baseline,
            venue,
            flow,
        })
    }

    pub fn root(&self) -> &Path {
        &self.venue.project.root
    }

    pub fn origin(&self) -> &str {
        &self.venue.origin
    }

    pub fn playwright(&self) -> &str {
        &self.venue.installation.version
    }

    /// What the baseline files a step under.
    pub fn step_name(&self, number: usize) -> String {
        format!("{} › step {number}", self.file)
    }

    fn evidence_name(&self) -> String {
        pattern!(r"[^\w.-]+|^\.+")
            .replace_all(self.file.trim_end_matches(".json"), "-")
            .trim_matches('-')
            .to_owned()
            + ".chain"
    }

    pub(super) fn keep(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.venue.project.kept_evidence(&self.evidence_name())?.join(name);
        files::write(&path, content).map(|()| path)
    }

    pub(super) fn understand(&self, line: &Line, step: usize) -> Option<Usage> {
        let mut usage = self.witness.understand(line)?;
        usage.test_name = self.step_name(step);
        usage.title = self.flow.name.clone().unwrap_or_default();
        if let Some(step) = self.script.steps.get(step.wrapping_sub(1)) {
            usage.anchors = usage.anchors.with(&step.anchors);
        }
        Some(usage)
    }

    /// From the first step, in a new browser, on a fresh app.
    pub async fn play(&self, manner: &impl Manner) -> Result<Played> {
        let (venue, board) = (&self.venue, Switchboard::open(&SCRIPTS).await?);
        let observer =
            board.observer(&venue.installation, manner.watches_pages(), self.audience).await?;
        let app = venue.fresh_app(self.options, self.audience).await?;
        let mut order = venue.order()?;
        order["file"] = json!(self.script.path);
        order["script"] = json!(self.script.source.text);
        order["timeout"] = json!(self.options.timeout.as_millis());
        board.leave_order(&venue.installation, json!({ "observer": observer, "play": order }))?;

        let mut node = node_tool("node")?;
        let log = Log::attach(
            node.arg(board.folder().join("player.cjs")).current_dir(&self.options.folder),
        )?;
        let mut player =
            Group::spawn(&mut node, GRACE).map_err(Error::file("run node in", self.root()))?;
        let play = Play::new(self);
        let _ =
            board.serve(player.child.wait(), async |line| play.answer(line, manner).await).await;
        drop(player);
        app.stop().await;
        board.check_understood(&self.venue.installation)?;
        play.outcome().unwrap_or_else(|| {
            let said = self.witness.scrub(&log.tail());
            Err(match said.lines().find(|line| line.contains("browserType.launch")) {
                Some(line) => Error::NoBrowser(line.trim().to_owned()),
                None => Error::Playwright(format!(
                    "Playwright stopped while it played the chain:\n{said}"
                )),
            })
        })
    }
}

fn read(path: &Path, text: &str) -> Result<(Flow, Vec<ChainStep>)> {
    recording::read_chain(path, text.trim_start_matches('\u{feff}'))
}

/// What the flow types into fields whose locators or descriptions name a password, and in which step.
pub(super) fn passwords(flow: &Flow) -> impl Iterator<Item = (usize, &str)> {
    flow.steps.iter().filter_map(|step| match &step.op {
        Op::Act(Action::On(field, Gesture::Fill(text) | Gesture::Type(text))) => {
            let words =
                format!("{} {}", field.phrase(), field.description.as_deref().unwrap_or_default());
            names_a_password(&words).then_some((step.call, text.as_str()))
        }
        _ => None,
    })
}
