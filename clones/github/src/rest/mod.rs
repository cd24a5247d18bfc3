pub(crate) fn routes() -> Vec<soundstage_kit::Route<crate::model::GitHub>> { Vec::new() }
