//! Python that keeps its variables. Each context is a kernel: a resident process in the sandbox, started at first use.

mod execution;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use soundstage_sandbox::{Channel, Command, Error, Name, Output, Sandbox};

pub use self::execution::{End, Event, Execution};
use crate::invalid;
use crate::programs::{Resident, own_folder, residents, script};

const KERNEL: &str = include_str!("kernel.py");
const SCRATCH: &str = include_str!("scratch.py");
const RESIDENT: &str = "Python context ";
/// The context that needs no name.
pub const DEFAULT: &str = "default";
const MAX_GREETING: usize = 64 * 1024;

pub struct Cell {
    pub code: String,
    /// Variables for this cell alone.
    pub env: BTreeMap<String, String>,
    /// It is interrupted after this long. Waiting for its turn may take as long again.
    pub limit: Duration,
}

pub struct Context {
    pub name: String,
    /// Where it started.
    pub directory: PathBuf,
}

pub struct Kernel<'a> {
    sandbox: &'a Sandbox,
    resident: Resident,
    port: u16,
    password: String,
}

/// Those whose kernels run, the oldest first.
pub async fn contexts(sandbox: &Sandbox) -> Result<Vec<Context>, Error> {
    let read = |resident: Resident| {
        Some(Context { name: resident.name.strip_prefix(RESIDENT)?.into(), directory: resident.note.into() })
    };
    Ok(residents(sandbox).await?.into_iter().filter_map(read).collect())
}

/// Ends a context's kernel and all that it started. False if it had none.
pub async fn stop(sandbox: &Sandbox, context: &str) -> Result<bool, Error> {
    match Resident::find(sandbox, &format!("{RESIDENT}{context}")).await? {
        Some(resident) => resident.end(sandbox).await.map(|()| true),
        None => Ok(false),
    }
}

/// The scratch environment's Python, with these arguments.
pub(crate) fn command(arguments: &[&str]) -> Command {
    let text = r#"need python3 python3; scratch=$1; shift; exec python3 -I -c "$scratch" "$own/python" "$@""#;
    script(text, &[&[SCRATCH], arguments].concat())
}

impl<'a> Kernel<'a> {
    /// `directory` counts only if the kernel has to be started. By default it is the working directory.
    pub async fn of(sandbox: &'a Sandbox, context: &str, directory: Option<&Path>) -> Result<Self, Error> {
        context.parse::<Name>().map_err(|form| invalid(format!("{context:?} will not do for a context: {form}")))?;
        let (name, program) = (format!("{RESIDENT}{context}"), own_folder(sandbox).join("kernel/kernel.py"));
        // As a file: in the command line, any word of it would match somebody's `pkill -f`.
        if Resident::find(sandbox, &name).await?.is_none() {
            sandbox.write(&program, KERNEL.as_bytes()).await?;
        }
        let directory = directory.map_or_else(|| sandbox.directory().into(), |below| sandbox.directory().join(below));
        let command = Command { directory: Some(directory.clone()), ..command(&[&program.to_string_lossy()]) };
        let resident = Resident::find_or_start(sandbox, &name, &directory.to_string_lossy(), command).await?;
        let (port, password) = resident.ready(sandbox, || greeting(sandbox, resident.id)).await?;
        Ok(Self { sandbox, resident, port, password })
    }

    /// Returns once the cell's turn has come. Dropping the result interrupts the cell.
    pub async fn run(self, cell: Cell) -> Result<Execution<'a>, Error> {
        Execution::start(self, cell).await
    }
}

/// The port and the password. They are the last that a kernel prints there, so the guest never drops them.
async fn greeting(sandbox: &Sandbox, id: u64) -> Option<(u16, String)> {
    let (mut follower, mut printed) = (sandbox.follow_job(id, Some(0)).await.ok()?, String::new());
    while let Output::Bytes { channel, bytes, .. } =
        follower.next().await.ok().filter(|_| printed.len() < MAX_GREETING)?
    {
        printed.extend((channel == Channel::Stdout).then(|| String::from_utf8_lossy(&bytes)));
        if let Some((line, _)) = printed.split_once("\nlistening ").and_then(|(_, rest)| rest.split_once('\n')) {
            let (port, password) = line.split_once(' ')?;
            return Some((port.parse().ok()?, password.into()));
        }
    }
    None
}
