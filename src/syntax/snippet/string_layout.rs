//! Finds the string literals of a test file, so that it can be restyled.

use std::ops::Range;

use swc_common::BytePos;
use swc_ecma_ast::{Str, TplElement};
use swc_ecma_parser::{Parser, StringInput, Syntax};
use swc_ecma_visit::{Visit, VisitWith};

#[derive(Default)]
pub struct StringLayout {
    /// Each string's range, including quotes, and its value, in source order.
    pub strings: Vec<(Range<usize>, String)>,
    /// A template literal spans lines.
    pub has_multiline_template: bool,
}

impl StringLayout {
    pub fn parse(typescript: &str) -> Option<Self> {
        let input = StringInput::new(typescript, BytePos(2), BytePos(2 + typescript.len() as u32));
        let module =
            Parser::new(Syntax::Typescript(Default::default()), input, None).parse_module().ok()?;
        let mut layout = Self::default();
        module.visit_with(&mut layout);
        layout.strings.sort_by_key(|string| string.0.start);
        Some(layout)
    }
}

impl Visit for StringLayout {
    fn visit_str(&mut self, text: &Str) {
        self.strings
            .extend(text.value.as_str().map(|value| (super::ast::range(text), value.to_owned())));
    }

    fn visit_tpl_element(&mut self, text: &TplElement) {
        self.has_multiline_template |= text.raw.contains('\n');
    }
}
