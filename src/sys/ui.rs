//! The person at the other end, if there is one.

pub trait Audience {
    /// A stage begins, or something was decided that they should know of now.
    fn announce(&self, message: &str);
    /// What is being done at this moment.
    fn progress(&self, message: &str);
    /// False if nobody can be asked.
    fn confirm(&self, question: &str) -> bool;
}
