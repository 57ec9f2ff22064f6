//! Every timeout, poll interval and wait limit, with its reason.

use std::time::Duration;

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

const fn secs(count: u64) -> Duration {
    Duration::from_secs(count)
}

// Polling

/// About one frame: a page seldom changes faster.
pub const POLL: Duration = ms(15);
/// For polls that take a whole snapshot, which is too costly for every frame.
pub const SNAPSHOT_POLL: Duration = ms(100);
/// For polls that read only tenure's own state.
pub const LOCAL_POLL: Duration = ms(5);
/// A longer gap between two samples means that the page or the machine was starved of CPU time.
pub const MAX_SAMPLE_GAP: Duration = ms(300);

/// For reading how many tests a run has finished.
pub const PROGRESS_POLL: Duration = ms(250);

/// Without a terminal, progress is logged only if nothing was printed for this long.
pub const PROGRESS_LOG: Duration = secs(3);
/// Between the frames of the terminal's spinner.
pub const SPINNER_FRAME: Duration = ms(120);

/// Polls slow down as a wait goes on, so that they leave the CPU to the page.
pub fn poll_interval(elapsed: Duration) -> Duration {
    (elapsed / 8).clamp(POLL, ms(150))
}

// Requests and timers

/// A replay takes a slower read for a long poll.
pub const READ: Duration = secs(5);
/// A chain must not go on before its submit is answered, and payments are slow.
pub const SUBMIT: Duration = secs(30);
/// Repeated reads count as polling only after this long, since a page may load in a burst.
pub const POLLING_AFTER: Duration = secs(3);
/// A long poll is held by the server for at least this long.
pub const LONG_POLL_HELD: Duration = secs(1);
/// A long poll is sent again within this time of its answer.
pub const LONG_POLL_RENEWED: Duration = ms(250);
/// A shorter timer only yields to the event loop.
pub const SHORTEST_TIMER: Duration = ms(50);
/// A debounce is no longer than this.
pub const DEBOUNCE_TIMER: Duration = secs(1);
/// A delayed save is no longer than this.
pub const DELAYED_TIMER: Duration = secs(5);
/// Longer timers end sessions and hide notices.
pub const LONGEST_TIMER: Duration = secs(15);
/// A timer that is set this soon after a click or a key press was set by it.
pub const INPUT_REACTION: Duration = ms(200);

// The browser

/// Playwright's own limit for a navigation.
pub const PAGE_LOAD: Duration = secs(30);
/// How long a navigation that a page asked for may take to begin.
pub const NAVIGATION_START: Duration = ms(500);
/// Longer than any other wait, because commands queue behind a slow navigation.
pub const CDP_REPLY: Duration = secs(45);
/// The browser reports the start of a native drag a moment after the move that causes it.
pub const DRAG_START: Duration = ms(100);

// Playwright workers

/// A page that shows a native dialog answers nothing.
pub const WORKER_REPLY: Duration = secs(20);
/// Added to a paused test's timeout: enough to wait for a page and to match an element on it.
pub const PAUSED_TEST: Duration = secs(120);
/// Added to it while a person decides, who may be away.
pub const PERSON: Duration = secs(24 * 3600);
/// For a click on a menu that was just seen on the page.
pub const MENU_CLICK: Duration = secs(2);
/// A screenshot is optional, so a page that keeps painting must not hold up the run.
pub const SCREENSHOT: Duration = secs(3);
/// For finding an element's place in a screenshot, which is still of use without it.
pub const SCREENSHOT_ELEMENT: Duration = ms(500);

/// After a run, for an observer that is still noting how the last call ended.
pub const LAST_WORKER_CALL: Duration = secs(2);

// Other programs

/// For Chromium and the demo's shop, which start slowly on a loaded machine.
pub const PROGRAM_START: Duration = secs(30);
/// For a process that was told to end.
pub const PROCESS_EXIT: Duration = secs(2);
/// Playwright stops its browsers and web servers itself when it is interrupted.
pub const PLAYWRIGHT_EXIT: Duration = secs(10);
/// A config's `gracefulShutdown` may be long.
pub const WEB_SERVER_STOP: Duration = secs(30);
/// A reset may restart the app and return before it listens.
pub const APP_RESTART: Duration = secs(15);
/// A port on this machine accepts or refuses at once.
pub const LOCAL_CONNECT: Duration = secs(2);
/// Prettier loads its plugins on every run.
pub const FORMATTER: Duration = secs(30);
/// The pause before a model's request is sent again, times the number of tries.
pub const MODEL_RETRY: Duration = ms(500);
/// Between progress notifications, which keep an MCP client from giving up.
pub const MCP_PROGRESS: Duration = secs(5);
/// A pre-commit hook must stay quick, so a longer diff is approximated.
pub const DIFF: Duration = ms(500);
/// The longest timeout that a gate's config may give its oracle.
pub const MAX_GATE_ORACLE: Duration = secs(600);
/// The default for all of a run's questions to a model.
pub const MODEL_BUDGET: Duration = secs(300);
/// The default wait of the gate's built-in oracle: that of Playwright's assertions.
pub const GATE_CHECK: Duration = secs(5);

// Replaying a recording

/// How long a captured page must be without a step or a response before it is read.
pub const CAPTURE_QUIET: Duration = ms(400);
/// An agent's command waits for this answer, and a page that is being left gives none.
pub const CAPTURE_REPLY: Duration = secs(2);

/// The default of `--timeout`.
pub const DEFAULT_STEP: Duration = secs(10);
/// For one piece of recorded code, which may hold several waits.
pub const VERBATIM_CODE: Duration = secs(90);
/// Added to a longer timeout of that code, so that Playwright's own error comes first.
pub const VERBATIM_MARGIN: Duration = secs(10);
/// What the page shows within this time counts as immediate. It is not a round number, because
/// apps' delays usually are.
pub const FIRST_SNAPSHOT: Duration = ms(650);
/// A little longer than [`DELAYED_TIMER`], so that such a timer fires.
pub const DELAYED_TIMER_WAIT: Duration = secs(6);
/// The limit for a step on a page that is visibly busy, and for a recorded sleep.
pub const BUSY_STEP: Duration = secs(30);
/// Verbatim checks retry until a timeout, so asking whether one holds now needs a short one.
pub const INSTANT_CHECK: Duration = ms(300);
/// A check that takes longer is slow: Playwright's assertions wait 5 s, which leaves little room.
pub const SLOW_THRESHOLD: Duration = ms(3400);
/// The timeout that a generated test gives a slow check.
pub const SLOW_CHECK: Duration = secs(45);
/// The total wait that fits within the timeout of `test.slow()`.
pub const SLOW_TEST_BUDGET: Duration = secs(45);

// Proving a test

/// Added to each wait of a test that is expected to fail. Playwright's polls slow down to this.
pub const FAULT_MARGIN: Duration = secs(1);
/// Added to each request of a slowed browser: longer than a test takes to reach its next action.
pub const SLOWED_LATENCY: Duration = ms(150);
/// Added to each wait on a slowed browser, where a race should fail a test, and mere slowness not.
pub const SLOWED_MARGIN: Duration = secs(8);

// Running a chain

/// Between steps, as in Playwright MCP: for a request to start.
pub const STEP_DELAY: Duration = ms(25);
/// After the last step, where no later step would notice a late request.
pub const LAST_STEP_DELAY: Duration = ms(100);
/// Before a key press, which waits for no element: for a debounce.
pub const KEYBOARD_STEP_DELAY: Duration = ms(500);
/// A retry follows a pause, so its element is there at once or not at all.
pub const STEP_RETRY: Duration = ms(500);

// Recording and healing

/// A later element is left out of the baseline, so that `record` does not hold up its test.
pub const RECORDED_ELEMENT: Duration = secs(10);
/// For a working selector's element to be displayed, since only then does it have a role.
pub const MODERNIZED_ELEMENT: Duration = secs(2);
/// The shortest wait for a missing element, however short its call's timeout is.
pub const MIN_ELEMENT_WAIT: Duration = secs(1);
/// The longest wait for a missing element on an idle page: that of Playwright's assertions.
pub const MAX_ELEMENT_WAIT: Duration = secs(5);
/// The same for a chain or a recording: below its usual 5 s, so that the call has time left.
pub const CHAIN_ELEMENT_WAIT: Duration = ms(4500);
/// Longer than the pauses within one render. A confirmed break waits only this long.
pub const HEAL_QUIET: Duration = ms(400);
/// A page that is busy for longer is assumed to poll or animate.
pub const BUSY_PAGE: Duration = secs(15);
/// Two matches for longer than this would have failed a plain run.
pub const AMBIGUITY_GRACE: Duration = ms(150);
/// Playwright does not wait for a second match to go away, so a long wait would be of no use.
pub const AMBIGUOUS_WAIT: Duration = secs(2);
/// How long a locator in `toPass` or `poll` may match nothing: the default of `poll`.
pub const RETRY_GRACE: Duration = secs(5);
/// What a call keeps of its timeout once its element is there, to be able to act on it.
pub const MIN_CALL_TIMEOUT: Duration = ms(500);
/// Held requests that begin within this time of each other are judged together.
pub const HELD_BATCH: Duration = ms(60);
/// For a step on trial to send its request, on a page that seems to have settled without it.
pub const TRIAL_REQUEST: Duration = secs(2);
/// For the page to render the response that a sleep did not wait for.
pub const RENDER: Duration = ms(120);
/// A slower wait gets its own timeout: Playwright MCP gives an action 5 s, and so does `expect`.
pub const MAX_DEFAULT_WAIT: Duration = secs(4);
/// The timeout that such a wait gets.
pub const LONG_WAIT: Duration = secs(30);

/// How long a caller is prepared to wait for each kind of activity. Zero means not at all.
#[derive(Clone, Copy, Debug, Default)]
pub struct WaitLimits {
    /// The wait on a page that does nothing.
    pub min: Duration,
    /// The wait on a page that never settles.
    pub max: Duration,
    /// From the start of a request of each class.
    pub read: Duration,
    pub write: Duration,
    pub other_site: Duration,
    /// From a response's headers, since a body that nobody reads never ends.
    pub body: Duration,
    /// From a request's end, for the next one to start.
    pub next_request: Duration,
    /// For another call of the same test, which may be what brings the element.
    pub other_call: Duration,
    /// From the last request.
    pub spinner: Duration,
    /// How long the DOM must be unchanged.
    pub quiet: Duration,
    /// Clocks and animations never stop, so later changes to the DOM are ignored.
    pub content_changes: Duration,
    pub attribute_changes: Duration,
    /// Timers that are set later are ignored.
    pub new_timers: Duration,
    pub polling_timers: Duration,
    /// Changes and new timers are also ignored this long after the last request.
    pub after_requests: Duration,
    /// Timers with a longer delay are ignored.
    pub longest_timer: Duration,
}

impl WaitLimits {
    /// After each action of a replay, so only what follows promptly is waited for.
    pub fn after_action(max: Duration) -> Self {
        let restless = ms(2100);
        Self {
            max,
            read: READ,
            write: secs(20),
            body: ms(300),
            next_request: ms(50),
            spinner: secs(10),
            quiet: ms(50),
            content_changes: 2 * restless,
            attribute_changes: 2 * restless,
            new_timers: 2 * restless,
            after_requests: restless,
            longest_timer: DEBOUNCE_TIMER,
            ..Self::default()
        }
    }

    /// Before an element counts as missing, so anything that could bring it is waited for.
    pub fn for_element(min: Duration, max: Duration) -> Self {
        Self {
            min,
            max,
            read: Duration::MAX,
            write: Duration::MAX,
            other_site: Duration::MAX,
            body: Duration::MAX,
            other_call: Duration::MAX,
            spinner: Duration::MAX,
            quiet: HEAL_QUIET,
            content_changes: min.saturating_add(MAX_ELEMENT_WAIT / 2),
            new_timers: min,
            polling_timers: min,
            after_requests: Duration::MAX,
            longest_timer: LONGEST_TIMER,
            ..Self::default()
        }
    }

    /// Between the steps of a chain. Playwright waits for elements, so only requests are left.
    pub fn between_steps(min: Duration, read: Duration) -> Self {
        Self { min, max: SUBMIT, read, write: read, ..Self::default() }
    }

    /// For the work that a chain's last action started, however long it takes.
    pub fn for_last_action(timers: Duration) -> Self {
        Self {
            max: BUSY_PAGE,
            read: Duration::MAX,
            write: Duration::MAX,
            spinner: Duration::MAX,
            new_timers: timers,
            polling_timers: timers,
            after_requests: Duration::MAX,
            longest_timer: LONGEST_TIMER,
            ..Self::default()
        }
    }
}
