use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use soundstage_kit::object;

use super::{node_id, repo_url};
use crate::model::{GitHub, Label};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b':');

pub(crate) fn label_url(github: &GitHub, label: &Label) -> String {
    format!("{}/labels/{}", repo_url(github, &github.repos[label.repo]), utf8_percent_encode(&label.name, ESCAPED))
}

pub(crate) fn label_facts(label: &Label) -> impl Serialize {
    object! {
        id: label.id,
        name: &label.name,
        color: &label.color,
        description: &label.description,
        default: label.is_standard(),
    }
}

pub(crate) fn label(github: &GitHub, label: &Label) -> impl Serialize {
    object! {
        ..label_facts(label),
        node_id: node_id("Label", label.id),
        url: label_url(github, label),
        archived_at: (),
        archived_by: (),
    }
}
