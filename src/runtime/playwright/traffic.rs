//! What each test's pages have sent, and the trials that rule on what they hold. The worker's side
//! is in `js/worker/traffic.cjs` and `hold.cjs`.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use tenure_core::page::effect::idle_requests;
use tenure_core::page::signature::Sent;
use tenure_core::page::trial::{Ruling, Trial};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::connection::receive;
use crate::sys::secrets;

/// A test that sends more has its later steps recorded without an effect.
const MAX_REQUESTS_PER_TEST: usize = 5000;

#[derive(Deserialize)]
struct Message {
    test: String,
    sent: Option<Sent>,
    held: Option<Vec<Sent>>,
    /// It was typed with `page.keyboard`.
    password: Option<String>,
}

#[derive(Default)]
pub struct Traffic {
    /// By the test's id.
    sent: RefCell<BTreeMap<String, Vec<Sent>>>,
    /// Each with its test's id, until that test runs again.
    trials: RefCell<Vec<(String, Trial)>>,
}

/// Identifies a trial.
#[derive(Clone, Copy, Debug)]
pub struct TrialId(usize);

impl Traffic {
    /// Reads one worker's reports until it ends.
    pub(super) async fn listen(&self, mut stream: BufReader<TcpStream>) {
        while let Ok(Message { test, sent, held, password }) = receive(&mut stream).await {
            password.iter().for_each(|value| secrets::remember_password(value));
            if let Some(held) = held {
                let reply = format!("{}\n", self.rule_on(&test, &held));
                let _ = stream.write_all(reply.as_bytes()).await;
            }
            let mut all = self.sent.borrow_mut();
            let log = all.entry(test).or_default();
            log.extend(sent.filter(|_| log.len() < MAX_REQUESTS_PER_TEST));
        }
    }

    fn rule_on(&self, test: &str, held: &[Sent]) -> &'static str {
        let mut trials = self.trials.borrow_mut();
        let open = trials.iter_mut().filter(|(own, trial)| own == test && !trial.has_passed());
        let ruling = open.map(|(_, trial)| trial.judge(held)).max();
        if !held.is_empty() && ruling != Some(Ruling::Wait) {
            tracing::debug!(requests = held.len(), ?ruling, "ruled on held requests");
        }
        match ruling {
            None => "end",
            Some(Ruling::Release) => "release",
            Some(Ruling::Wait) => "wait",
            Some(Ruling::Abort) => "abort",
        }
    }

    pub fn take_sent(&self, test: &str) -> Vec<Sent> {
        self.sent.borrow_mut().remove(test).unwrap_or_default()
    }

    /// `trial` is given the requests that the test's page has sent by itself.
    pub fn start_trial(
        &self,
        test: &str,
        trial: impl FnOnce(BTreeSet<String>) -> Trial,
    ) -> TrialId {
        let idle = idle_requests(self.sent.borrow().get(test).map_or(&[], Vec::as_slice), &[]);
        let mut trials = self.trials.borrow_mut();
        trials.push((test.to_owned(), trial(idle)));
        TrialId(trials.len() - 1)
    }

    pub fn trial(&self, id: TrialId) -> RefMut<'_, Trial> {
        RefMut::map(self.trials.borrow_mut(), |trials| &mut trials[id.0].1)
    }

    /// Call between two runs of the tests. It ends every [`TrialId`].
    pub fn clear(&self) {
        self.sent.take();
        self.trials.take();
    }
}
