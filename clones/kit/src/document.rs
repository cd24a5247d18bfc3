use serde_json::Value;

use crate::SeedError;

const MAX_BYTES: usize = 32 << 20;
const MAX_DEPTH: usize = 32;
const MAX_NODES: usize = 2_000_000;
const MAX_ALIASES: usize = 10_000;

/// Reads a JSON or YAML document. YAML contains JSON, so one parser and one set of limits serve both.
pub fn parse_document(text: &str) -> Result<Value, SeedError> {
    if text.len() > MAX_BYTES {
        return Err(SeedError::TooLarge { limit_mib: MAX_BYTES >> 20 });
    }
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_NODES,
            max_events: 2 * MAX_NODES,
            max_aliases: MAX_ALIASES,
            max_total_scalar_bytes: MAX_BYTES,
        },
        // Otherwise a label called `no` is `false`.
        strict_booleans: true,
        reject_unsupported_tags: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text.trim_start_matches('\u{feff}'), options).map_err(|error| {
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        // The parser ends its message with the place, which the error gives first.
        let split = message.rsplit_once(" at line ").filter(|(_, place)| place.ends_with(char::is_numeric));
        let reason = split.map_or(message.as_str(), |(reason, _)| reason);
        SeedError::Syntax { line: error.location().map_or(1, |at| at.line() as usize), reason: reason.into() }
    })
}
