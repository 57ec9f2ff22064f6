//! Sets up swc: its options, the limits on its input, spans and errors.

use std::ops::Range;
use std::path::Path;

use swc_common::{BytePos, Spanned};
use swc_ecma_ast::{ExprStmt, Program, Script};
use swc_ecma_parser::error::{Error, SyntaxError};
use swc_ecma_parser::{EsSyntax, Parser, StringInput, Syntax, TsSyntax};

/// The size of the largest file that is parsed.
pub const MAX_BYTES: u64 = 4 << 20;

/// Parsers recurse once for each level of their input, which the limits allow to be deep.
pub const STACK_BYTES: usize = 512 << 20;

/// A byte range in the parsed text.
pub type Span = Range<usize>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Plain JavaScript from a recording.
    Snippet,
    JavaScript,
    TypeScript {
        tsx: bool,
    },
    Json,
}

impl Language {
    pub fn of(path: &Path) -> Self {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("ts" | "mts" | "cts") => Self::TypeScript { tsx: false },
            Some("tsx") => Self::TypeScript { tsx: true },
            Some("json") => Self::Json,
            _ => Self::JavaScript,
        }
    }

    pub fn max_bytes(self) -> usize {
        if self == Self::Snippet { 64 << 10 } else { MAX_BYTES as usize }
    }

    pub fn max_nesting(self) -> usize {
        if self == Self::Snippet { 100 } else { 500 }
    }

    fn syntax(self) -> Syntax {
        match self {
            Self::Snippet => Syntax::Es(EsSyntax::default()),
            Self::TypeScript { tsx } => {
                Syntax::Typescript(TsSyntax { tsx, decorators: true, ..TsSyntax::default() })
            }
            Self::JavaScript | Self::Json => Syntax::Es(EsSyntax {
                jsx: true,
                decorators: true,
                import_attributes: true,
                explicit_resource_management: true,
                ..EsSyntax::default()
            }),
        }
    }
}

/// Why a text cannot be parsed. It names no token, because a token may be a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseFailure {
    TooLarge,
    TooDeep,
    /// At this offset.
    Syntax(usize),
}

/// The syntax tree, and an error that the parser recovered from. JSON is one expression statement.
pub fn parse(
    text: &str,
    language: Language,
) -> Result<(Program, Option<ParseFailure>), ParseFailure> {
    if text.len() > language.max_bytes() {
        return Err(ParseFailure::TooLarge);
    }
    if nesting_depth(text) > language.max_nesting() {
        return Err(ParseFailure::TooDeep);
    }
    let input = StringInput::new(text, BytePos(1), BytePos(1 + text.len() as u32));
    let mut parser = Parser::new(language.syntax(), input, None);
    let program = match language {
        Language::Snippet => parser.parse_script().map(Program::Script),
        Language::Json => parser.parse_expr().map(|expr| {
            let body = vec![ExprStmt { span: expr.span(), expr }.into()];
            Program::Script(Script { body, ..Script::default() })
        }),
        _ => parser.parse_program(),
    };
    let failure = |error: Error| ParseFailure::Syntax(span(&error).start);
    let mut errors = parser.take_errors().into_iter();
    let recovered = match language {
        Language::Snippet => errors.next_back(),
        _ => errors.find(breaks_grammar),
    };
    Ok((program.map_err(failure)?, recovered.map(failure)))
}

/// The other errors that swc recovers from concern strict mode or types, so the file may still run.
fn breaks_grammar(error: &Error) -> bool {
    use SyntaxError::*;
    matches!(
        error.kind(),
        Expected(..) | Unexpected { .. } | TS1005 | TS1109 | UnterminatedStrLit | UnterminatedTpl
    )
}

pub fn span(node: &impl Spanned) -> Span {
    let offset = |position: BytePos| (position.0 as usize).saturating_sub(1);
    offset(node.span().lo)..offset(node.span().hi)
}

/// The deepest bracket nesting. It is limited because the parser recurses once for each level.
fn nesting_depth(text: &str) -> usize {
    let step = |(depth, deepest): (isize, isize), byte: u8| {
        // Without branches, which this would mispredict all the time.
        let change = isize::from((byte == b'(') | (byte | 0x20 == b'{'))
            - isize::from((byte == b')') | (byte | 0x20 == b'}'));
        ((depth + change).max(0), deepest.max(depth + change))
    };
    text.bytes().fold((0, 0), step).1 as usize
}
