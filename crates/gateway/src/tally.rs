//! Which hosts a sandbox reached and which it was refused. Unlike the trace, it stays small however long that runs.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

/// Of each kind. The workload chooses how many there are, so the oldest go.
const MAX_CONTACTS: usize = 256;

/// A host that was reached, or one refusal of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contact {
    pub host: String,
    pub port: u16,
    pub refusal: Option<Refused>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refused {
    pub reason: String,
    /// What `--allow` would take to let it pass, quoted for a shell.
    pub rule: Option<String>,
}

#[derive(Default)]
pub struct Tally(Mutex<Counted>);

#[derive(Default)]
struct Counted {
    clock: u64,
    /// Each with when it last happened, the latest last.
    reached: Vec<(u64, Contact)>,
    refused: Vec<(u64, Contact)>,
}

impl Tally {
    fn counted(&self) -> MutexGuard<'_, Counted> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn add(&self, host: String, port: u16, refusal: Option<Refused>) {
        let Counted { clock, reached, refused } = &mut *self.counted();
        let (all, contact) = (if refusal.is_some() { refused } else { reached }, Contact { host, port, refusal });
        all.retain(|(_, known)| *known != contact);
        if all.len() == MAX_CONTACTS {
            all.remove(0);
        }
        *clock += 1;
        all.push((*clock, contact));
    }

    /// Where it has got to.
    pub fn mark(&self) -> u64 {
        self.counted().clock
    }

    pub fn since(&self, mark: u64) -> Vec<Contact> {
        let counted = self.counted();
        let recent = counted.reached.iter().chain(&counted.refused).filter(|(time, _)| *time > mark);
        recent.map(|(_, contact)| contact.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_refusals_is_bounded_and_hides_no_host_that_was_reached() {
        let tally = Tally::default();
        tally.add("reached.test".into(), 443, None);
        for number in 0..3 * MAX_CONTACTS {
            tally.add(format!("{number}.test"), 443, Some(Refused { reason: "closed".into(), rule: None }));
        }
        let (all, mark) = (tally.since(0), tally.mark());
        assert_eq!((all.len(), all[0].host.as_str()), (MAX_CONTACTS + 1, "reached.test"));
        (0..2).for_each(|_| tally.add("reached.test".into(), 443, None));
        assert_eq!(tally.since(mark), all[..1]);
    }
}
