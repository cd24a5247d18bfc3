//! What a call gives back, cut to a size that a model can take.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemars::JsonSchema;
use serde::Serialize;
use soundstage_sandbox::{Error, Sandbox};

use crate::programs::{Spool, own_folder};
use crate::{invalid, random_hex};

/// In bytes. Longer text keeps half of this from each end.
pub(super) const MAX_TEXT: usize = 30_000;
/// In base64, this is the 5 MB that the strictest provider takes.
const MAX_IMAGE: usize = 3_750_000;
const MAX_IMAGES: usize = 16;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Outcome {
    pub text: String,
    pub images: Vec<Image>,
    pub is_error: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Image {
    pub mime_type: &'static str,
    /// In base64.
    pub data: String,
}

/// An outcome that has not been cut yet.
#[derive(Default)]
pub(super) struct Draft {
    pub(super) text: Spool,
    pub(super) is_error: bool,
    images: Vec<Image>,
}

/// By the first bytes, since a provider refuses a whole request for one picture that is not what it is said to be.
pub(super) fn picture_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

impl From<Spool> for Draft {
    fn from(text: Spool) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<String> for Draft {
    fn from(text: String) -> Self {
        Spool::from(text).into()
    }
}

impl Draft {
    pub(super) fn of_error(error: &Error) -> Self {
        let mut draft = Self::default();
        draft.fail(&format!("Error: {error}"));
        error.hint().iter().for_each(|hint| draft.text.push_line(&format!("Hint for the user: {hint}")));
        draft
    }

    pub(super) fn fail(&mut self, reason: &str) {
        self.text.push_line(reason);
        self.is_error = true;
    }

    pub(super) fn show(&mut self, picture: &[u8]) -> Result<(), Error> {
        let mime_type = picture_type(picture).ok_or_else(|| invalid("the picture is not a PNG, JPEG, GIF or WebP"))?;
        if picture.len() > MAX_IMAGE {
            return Err(invalid(format!("the picture has {} bytes, and {MAX_IMAGE} is the most", picture.len())));
        }
        if self.images.len() == MAX_IMAGES {
            return Err(invalid(format!("one call shows {MAX_IMAGES} pictures at most")));
        }
        self.images.push(Image { mime_type, data: BASE64_STANDARD.encode(picture) });
        Ok(())
    }

    pub(super) async fn finish(self, sandbox: Option<&Sandbox>) -> Outcome {
        let Self { text, images, is_error } = self;
        let text = match text.length() {
            0 if images.is_empty() => "(no output)".into(),
            length if length <= MAX_TEXT as u64 => text.start(MAX_TEXT),
            length => {
                let (start, end) = (text.start(MAX_TEXT / 2), text.end(MAX_TEXT / 2));
                let saved = save(&text, sandbox).await.unwrap_or_else(|error| format!("It was not saved: {error}"));
                format!("{start}\n[Output truncated here: it has {length} bytes. {saved} ]\n{end}")
            }
        };
        Outcome { text, images, is_error }
    }
}

async fn save(text: &Spool, sandbox: Option<&Sandbox>) -> Result<String, Error> {
    let sandbox = sandbox.ok_or_else(|| invalid("the sandbox was not reached"))?;
    let path = own_folder(sandbox).join(format!("output/{}.txt", random_hex::<4>()?));
    sandbox.write(&path, text.kept()).await?;
    Ok(match text.kept().len() {
        kept if kept as u64 == text.length() => format!("The whole is in {}", path.display()),
        kept => format!("The first {kept} are in {}", path.display()),
    })
}
