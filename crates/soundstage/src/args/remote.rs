//! The flags that name a daemon. They go with any command that makes or uses a sandbox.

use std::ffi::OsString;

use clap::ValueHint;
use soundstage_sandbox::remote::Access;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Remote options")]
pub(crate) struct RemoteArgs {
    /// Use the sandboxes of a daemon, or `none` for this machine's
    #[arg(long, global = true, value_name = "URL", value_hint = ValueHint::Url)]
    remote: Option<OsString>,
    /// The file with the daemon's token [default: SOUNDSTAGE_TOKEN]
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    token_file: Option<OsString>,
    /// Trust these authorities for the daemon's certificate, in place of the system's
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    ca_cert: Option<OsString>,
    /// Show the daemon this certificate
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    client_cert: Option<OsString>,
    /// Its key, if that is in another file
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    client_key: Option<OsString>,
}

impl From<RemoteArgs> for Access {
    fn from(RemoteArgs { remote, token_file, ca_cert, client_cert, client_key }: RemoteArgs) -> Self {
        Self { remote, token_file, ca_cert, client_cert, client_key }
    }
}
