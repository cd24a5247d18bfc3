//! Counts, in Prometheus' text format. No label has anything that a caller chose.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// In seconds.
const BOUNDS: [f64; 11] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];

#[derive(Default)]
pub(crate) struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    /// By route and status.
    requests: BTreeMap<(String, u16), u64>,
    answers: Histogram,
    starts: Histogram,
    /// By reason.
    removed: BTreeMap<&'static str, u64>,
}

#[derive(Default)]
struct Histogram {
    within: [u64; BOUNDS.len()],
    count: u64,
    sum: f64,
}

impl Histogram {
    fn add(&mut self, time: Duration) {
        let seconds = time.as_secs_f64();
        self.within.iter_mut().zip(BOUNDS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
        (self.count, self.sum) = (self.count + 1, self.sum + seconds);
    }

    fn samples(&self) -> Vec<String> {
        let buckets = BOUNDS.iter().zip(self.within).map(|(bound, count)| format!("_bucket{{le=\"{bound}\"}} {count}"));
        let Self { count, sum, .. } = self;
        buckets
            .chain([format!("_bucket{{le=\"+Inf\"}} {count}"), format!("_sum {sum}"), format!("_count {count}")])
            .collect()
    }
}

impl Metrics {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn answered(&self, route: &str, status: u16, time: Duration) {
        let mut counts = self.counts();
        *counts.requests.entry((route.into(), status)).or_default() += 1;
        counts.answers.add(time);
    }

    pub(crate) fn started(&self, time: Duration) {
        self.counts().starts.add(time);
    }

    pub(crate) fn removed(&self, reason: &'static str) {
        *self.counts().removed.entry(reason).or_default() += 1;
    }

    pub(crate) fn render(&self, sandboxes: usize, most: usize, warm: usize, connections: usize) -> String {
        let Counts { requests, answers, starts, removed } = &*self.counts();
        let request =
            |((route, status), count): (&(String, u16), _)| format!("{{route={route:?},status=\"{status}\"}} {count}");
        let removal = |(reason, count)| format!("{{reason={reason:?}}} {count}");
        let families = [
            ("sandboxes", "gauge", "Sandboxes that exist.", vec![format!(" {sandboxes}")]),
            ("sandboxes_limit", "gauge", "The most sandboxes that may exist.", vec![format!(" {most}")]),
            ("warm_pods", "gauge", "Pods that wait for a sandbox.", vec![format!(" {warm}")]),
            ("connections", "gauge", "Open connections.", vec![format!(" {connections}")]),
            ("requests_total", "counter", "Requests answered.", requests.iter().map(request).collect()),
            ("request_duration_seconds", "histogram", "Time until an answer begins.", answers.samples()),
            ("sandbox_start_duration_seconds", "histogram", "Time to make a sandbox.", starts.samples()),
            ("sandboxes_removed_total", "counter", "Sandboxes removed.", removed.iter().map(removal).collect()),
        ];
        let mut text = String::new();
        for (name, kind, help, samples) in families {
            let _ = writeln!(text, "# HELP soundstage_{name} {help}\n# TYPE soundstage_{name} {kind}");
            text.extend(samples.iter().map(|sample| format!("soundstage_{name}{sample}\n")));
        }
        text
    }
}
