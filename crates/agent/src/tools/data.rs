//! `data_query`.

use schemars::JsonSchema;
use serde::Deserialize;
use soundstage_sandbox::Error;

use super::{Call, Draft, Kind, Tool};
use crate::programs::run;
use crate::python;

const QUERY: &str = include_str!("query.py");

/// Runs DuckDB's SQL on CSV, Parquet and JSON files, and gives the result as CSV. Name a file as a table: SELECT * FROM
/// 'sales.csv'. CSV that is named so may be as spreadsheets save it, with semicolons or decimal commas. Each call has a
/// new, empty database.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DataQuery {
    /// One or more statements. The last one gives the result.
    #[serde(alias = "query")]
    sql: String,
}

impl Tool for DataQuery {
    const NAME: &'static str = "data_query";
    const KIND: Kind = Kind::Data;

    async fn run(self, call: &Call<'_>) -> Result<Draft, Error> {
        let command = python::command(&["-I", "-X", "utf8", "-c", QUERY]);
        Ok(run(call.sandbox().await?, command, self.sql.as_bytes(), call.limit).await?.success()?.into())
    }
}
