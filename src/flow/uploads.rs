//! The files that a flow uploads.

use super::{Action, Flow, Gesture, Op};

impl Flow {
    /// The path of each, with the number of its call.
    pub fn uploads(&mut self) -> impl Iterator<Item = (usize, &mut String)> {
        self.steps.iter_mut().flat_map(|step| {
            let call = step.call;
            let paths = match &mut step.op {
                Op::Choose(paths) | Op::Act(Action::On(_, Gesture::Upload(paths))) => {
                    &mut paths[..]
                }
                _ => &mut [],
            };
            paths.iter_mut().map(move |path| (call, path))
        })
    }
}
