//! Text as Google searches it, and as it goes in and out of HTML and base64.

use base64::Engine;
use base64::alphabet::URL_SAFE;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

/// Text's words in lower case, each between spaces, so that looking for a phrase is looking for a substring.
#[derive(Clone, Debug, Default)]
pub(crate) struct Words(String);

impl Words {
    pub(crate) fn of(text: &str) -> Self {
        let mut all = String::from(" ");
        for word in soundstage_kit::text::words(text) {
            all.extend(word.chars().flat_map(char::to_lowercase));
            all.push(' ');
        }
        Self(all)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.len() <= 1
    }

    pub(crate) fn size(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn count(&self) -> usize {
        self.0.split_whitespace().count()
    }

    pub(crate) fn has_phrase(&self, phrase: &Self) -> bool {
        !phrase.is_empty() && self.0.contains(&phrase.0)
    }

    pub(crate) fn has_all(&self, wanted: &Self) -> bool {
        wanted.0.split_whitespace().all(|word| self.0.contains(&format!(" {word} ")))
    }

    /// Whether each wanted word begins one of these.
    pub(crate) fn has_prefixes(&self, wanted: &Self) -> bool {
        wanted.0.split_whitespace().all(|word| self.0.contains(&format!(" {word}")))
    }
}

/// In lower case, if it has the form of an address.
pub(crate) fn address(text: &str) -> Option<String> {
    let (local, domain) = text.trim().split_once('@')?;
    let is_plain = |char: char| !char.is_whitespace() && !char.is_control() && !"<>()[],;:\"@\\".contains(char);
    let is_domain = domain.contains('.') && !domain.split('.').any(str::is_empty);
    let is_valid =
        !local.is_empty() && is_domain && text.len() <= 254 && local.chars().chain(domain.chars()).all(is_plain);
    is_valid.then(|| text.trim().to_lowercase())
}

/// Like `#4a86e8`.
pub(crate) fn is_color(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|hex| hex.len() == 6 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

pub(crate) fn domain_of(address: &str) -> &str {
    address.rsplit('@').next().unwrap_or_default()
}

pub(crate) fn escape_html(text: &str) -> String {
    soundstage_kit::text::escape_html(text).replace('\'', "&#39;")
}

/// What a reader sees of it, with a line for each block.
pub(crate) fn strip_html(html: &str) -> String {
    let (mut text, mut is_hidden) = (String::new(), false);
    let mut pieces = html.split('<');
    text += pieces.next().unwrap_or_default();
    for piece in pieces {
        let (tag, after) = piece.split_once('>').unwrap_or(("", piece));
        match tag.split([' ', '\n', '\t']).next().unwrap_or_default().trim_end_matches('/').to_lowercase().as_str() {
            "style" | "script" | "title" => is_hidden = true,
            "/style" | "/script" | "/title" => is_hidden = false,
            "br" | "/p" | "/div" | "/li" | "/tr" | "/h1" | "/h2" | "/h3" => text.push('\n'),
            "/td" | "/th" => text.push('\t'),
            _ => {}
        }
        text += if is_hidden { "" } else { after };
    }
    let entities = [("&nbsp;", " "), ("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&amp;", "&")];
    entities.iter().fold(text, |text, (entity, char)| text.replace(entity, char)).trim().into()
}

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &URL_SAFE,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(crate) fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64.encode(bytes)
}

/// Google reads both alphabets, padded or not.
pub(crate) fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text.replace('+', "-").replace('/', "_").replace(['\r', '\n'], "")).ok()
}
