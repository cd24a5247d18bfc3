//! `soundstage trace`: what a named sandbox has asked of the network.

use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use soundstage_sandbox::TraceReader;
use soundstage_sandbox::remote::Lines;
use soundstage_sandbox::trace::{Document, Entry, Trace, har};
use soundstage_scenario::escape;

use crate::args::TraceOutput;
use crate::place::Kept;
use crate::say::{self, FAILED, Failure, INVALID_INPUT};

const POLL: Duration = Duration::from_millis(100);

enum Source {
    Files(TraceReader),
    Daemon(Lines),
}

pub(crate) async fn trace(sandbox: Kept, follow: bool, output: TraceOutput) -> Result<u8, Failure> {
    if follow && output == TraceOutput::Har {
        return Err(Failure::new(INVALID_INPUT, "a HAR file is one document, so it cannot be followed")
            .with_hint("use -o json"));
    }
    let mut source = match sandbox {
        Kept::Here(named) => Source::Files(named.trace()?),
        Kept::There(far) => Source::Daemon(far.trace(follow).await?),
    };
    loop {
        let (is_last, trace) = match &mut source {
            Source::Files(reader) => (!follow || reader.is_removed(), reader.read()?),
            Source::Daemon(lines) => lines.next().await?.map_or((true, Trace::default()), |trace| (!follow, trace)),
        };
        if trace.truncated {
            say::notice("the trace reached its size limit, so its oldest entries are gone");
        }
        let lines: String = match output {
            TraceOutput::Har => return say::json(&har(&trace.entries)).map(|()| 0),
            TraceOutput::Json if !follow => return say::json(&Document::from(trace)).map(|()| 0),
            TraceOutput::Json => trace.entries.iter().flat_map(serde_json::to_string).map(|line| line + "\n").collect(),
            TraceOutput::Terminal => trace.entries.iter().map(line).collect(),
        };
        match io::stdout().write_all(lines.as_bytes()) {
            Ok(()) if !is_last => tokio::time::sleep(POLL).await,
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                return Err(Failure::new(FAILED, format!("cannot write to stdout: {error}")));
            }
            _ => return Ok(0),
        }
    }
}

fn line(entry: &Entry) -> String {
    let Entry { time, host, port, .. } = entry;
    let what = match (&entry.http, &entry.exchange) {
        (Some(http), Some(exchange)) => format!("{:03} {} {}", http.status, http.method, exchange.url),
        _ => format!("  - {host}:{port}"),
    };
    let more = entry.reason.as_ref().or(entry.operation.as_ref()).map(|more| format!("  ({more})")).unwrap_or_default();
    let more = entry.fault.iter().fold(more, |more, fault| format!("{more}  [fault: {fault}]"));
    let outcome = format!("{:?}", entry.outcome).to_lowercase();
    escape(&format!("{time:.3}  {outcome:11} {what}{more}")) + "\n"
}
