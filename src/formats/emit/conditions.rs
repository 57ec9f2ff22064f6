//! The statements that make a copy of a test run under other conditions during its proof.

use std::time::Duration;

use tenure_core::flow::executed::ExecutedStep;
use tenure_core::oracle::faults::{self, Fault};
use tenure_core::timeouts;

use super::statements::StatementWriter;

/// How many times slower the page's scripts run.
const CPU_SLOWDOWN: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunConditions {
    /// The test as it will be written.
    Plain,
    Slowed,
    /// From the fault on, the test is expected to fail.
    Faulty(Fault),
}

impl RunConditions {
    pub(super) fn omits_action(self, steps: &[ExecutedStep], index: usize) -> bool {
        self == Self::Faulty(Fault::NoLastAction) && Fault::NoLastAction.step(steps) == Some(index)
    }

    /// The statements that go before the step at `index`.
    pub(super) fn set_up(
        self,
        steps: &[ExecutedStep],
        index: usize,
        code: &StatementWriter,
    ) -> Vec<String> {
        let limit_waits = |limit: Duration| {
            code.limit_waits(limit);
            format!("page.setDefaultTimeout({});", limit.as_millis())
        };
        match self {
            Self::Slowed if index == 0 => {
                let limit = timeouts::SLOWED_MARGIN + CPU_SLOWDOWN * faults::patience(steps);
                vec![
                    "test.setTimeout(test.info().timeout * 3);".to_owned(),
                    limit_waits(limit),
                    slow_down(),
                ]
            }
            Self::Faulty(fault) if fault.step(steps) == Some(index) => {
                let mut statements =
                    vec!["test.fail();".to_owned(), limit_waits(faults::patience(&steps[index..]))];
                if let (Fault::FailedWrite, Some(write)) = (fault, &steps[index].write) {
                    let is_write = code.request_test(write, "route.request()", "route.request()");
                    statements.push(format!(
                        "await page.context().route('**/*', (route) => \
                        {is_write} ? route.fulfill({{ status: 500, body: 'Server error' }}) : route.fallback());"
                    ));
                }
                statements
            }
            _ => Vec::new(),
        }
    }
}

/// Only Chromium can be throttled. Other browsers get their requests delayed.
fn slow_down() -> String {
    let latency = timeouts::SLOWED_LATENCY.as_millis();
    format!(
        "await page.context().newCDPSession(page).then(async (session) => {{ \
            await session.send('Network.enable'); \
            await session.send('Network.emulateNetworkConditions', \
                {{ offline: false, latency: {latency}, downloadThroughput: -1, uploadThroughput: -1 }}); \
            await session.send('Emulation.setCPUThrottlingRate', {{ rate: {CPU_SLOWDOWN} }}); \
        }}).catch(() => page.context().route('**/*', (route) => \
            setTimeout(() => route.fallback().catch(() => {{}}), {latency})));"
    )
}
