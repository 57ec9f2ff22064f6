//! Replays files from `tenure heal --dump-cases` with no browser, and prints each outcome:
//!
//!     cargo run -p tenure-core --example replay_case -- FILE...

use tenure_core::saved_case::SavedCase;

fn main() -> Result<(), String> {
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        let case = SavedCase::parse(&text).map_err(|problem| format!("{path}: {problem}"))?;
        let replay = case.replay();
        println!("{path}: {}\n{:#}", case.code, serde_json::json!(replay.outcome));
        for selector in replay.unanswered {
            println!("The case has no answer for {selector}");
        }
    }
    Ok(())
}
