//! The files that a flow uploads.

use super::{Action, ElementAction, Op};

impl Op {
    pub fn uploads(&mut self) -> &mut [String] {
        match self {
            Op::Choose(paths)
            | Op::Act(Action::On(
                _,
                ElementAction::Upload(paths) | ElementAction::DropFiles(paths),
            )) => paths,
            _ => &mut [],
        }
    }
}
