//! Shows progress and asks questions, on standard error.

use std::cell::RefCell;
use std::io::{IsTerminal, Write};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tenure_core::{text, timeouts};
use tracing::Level;

use crate::sys::ui::Ui;
use crate::sys::{log, secrets};

pub struct Console {
    /// Draws nothing unless standard error is a terminal.
    spinner: ProgressBar,
    last_printed_at: RefCell<Instant>,
    /// Without a terminal, the same progress is never printed twice in a row.
    last_progress: RefCell<String>,
}

impl Console {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let spinner = ProgressBar::new_spinner().with_style(style);
        // It would overwrite the log's lines.
        if log::is_enabled() {
            spinner.set_draw_target(ProgressDrawTarget::hidden());
        }
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(timeouts::SPINNER_FRAME);
        }
        Self {
            spinner,
            last_printed_at: RefCell::new(Instant::now()),
            last_progress: RefCell::default(),
        }
    }

    /// Its message is the latest progress, for another thread to read.
    pub fn spinner(&self) -> ProgressBar {
        self.spinner.clone()
    }

    /// For a command that hands the terminal to another program.
    pub fn stop_spinner(&self) {
        self.spinner.finish_and_clear();
    }

    /// Hides the spinner while `print` runs.
    pub fn suspend_spinner<T>(&self, print: impl FnOnce() -> T) -> T {
        self.spinner.suspend(print)
    }

    pub fn is_interactive(&self) -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    /// Waits for one of these keys. `None` if the question is interrupted.
    pub fn prompt_choice<T: Copy>(&self, question: &str, choices: &[(char, T)]) -> Option<T> {
        self.spinner.suspend(|| {
            let _ = write!(std::io::stderr(), "{} ", secrets::redact_message(question));
            let keys = std::iter::from_fn(|| console::Term::stderr().read_char().ok());
            let mut chosen = keys.filter_map(|key| {
                choices.iter().find(|choice| choice.0 == key.to_ascii_lowercase())
            });
            let chosen = chosen.next();
            let _ = writeln!(std::io::stderr(), "{}\n", chosen.map_or(' ', |choice| choice.0));
            chosen.map(|choice| choice.1)
        })
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}

impl Ui for Console {
    fn announce(&self, message: &str) {
        self.spinner.set_message("");
        if tracing::enabled!(Level::INFO) {
            tracing::info!("{message}");
        } else {
            let message = secrets::redact_message(message);
            let _ = self.spinner.suspend(|| writeln!(std::io::stderr(), "{message}"));
        }
        self.last_printed_at.replace(Instant::now());
    }

    fn progress(&self, message: &str) {
        let message = secrets::redact_message(message).replace(text::is_invisible, " ");
        let is_due = tracing::enabled!(Level::INFO)
            || self.last_printed_at.borrow().elapsed() > timeouts::PROGRESS_LOG;
        if self.spinner.is_hidden() && is_due && *self.last_progress.borrow() != message {
            self.announce(&format!("  {message}"));
            self.last_progress.replace(message.clone());
        }
        self.spinner.set_message(message);
    }

    fn choose(&self, question: &str, keys: &[char]) -> Option<char> {
        self.prompt_choice(question, &Vec::from_iter(keys.iter().map(|key| (*key, *key))))
    }

    fn confirm(&self, question: &str) -> bool {
        if !self.is_interactive() {
            return false;
        }
        self.spinner.suspend(|| {
            let _ = write!(std::io::stderr(), "{} [y/N] ", secrets::redact_message(question));
            // A single key, so that Ctrl-C ends the question too.
            let is_yes =
                console::Term::stderr().read_char().is_ok_and(|key| matches!(key, 'y' | 'Y'));
            let _ = writeln!(std::io::stderr(), "{}", if is_yes { "yes" } else { "no" });
            is_yes
        })
    }
}
