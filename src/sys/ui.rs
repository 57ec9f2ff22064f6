//! The interface through which commands report progress and ask the user for confirmation.

pub trait Ui {
    /// Reports a new stage, or a decision that the user should know about now.
    fn announce(&self, message: &str);
    /// What is being done at this moment.
    fn progress(&self, message: &str);
    /// Returns false if there is no user to ask.
    fn confirm(&self, question: &str) -> bool;
    /// Waits for one of these keys. `None` if the question is interrupted.
    fn choose(&self, question: &str, keys: &[char]) -> Option<char>;
}
