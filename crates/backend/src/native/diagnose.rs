//! Turns a refusal by the kernel into its likely cause, and the setting to change.

use std::{env, fs, io};

use crate::Error;

const MAX_NAMESPACES: &str = "user.max_user_namespaces";
const DEBIAN_SWITCH: &str = "kernel.unprivileged_userns_clone";
const APPARMOR_SWITCH: &str = "kernel.apparmor_restrict_unprivileged_userns";
const IN_A_CONTAINER: &str = "in Docker, start the container with `--security-opt seccomp=unconfined --security-opt \
                              apparmor=unconfined --security-opt systempaths=unconfined`, or run Soundstage on the host";

/// The user namespace itself was refused.
pub(super) fn no_namespaces(source: io::Error) -> Error {
    // A container shows its host's AppArmor setting, but its own seccomp filter is what refuses first.
    let is_filtered = fs::read_to_string("/proc/self/status").is_ok_and(|status| status.contains("Seccomp:\t2"));
    let setting = |name: &str| setting(name).filter(|_| !(is_filtered && name == APPARMOR_SWITCH));
    explain(&source, setting).unwrap_or(Error::Step { step: "make a user namespace".into(), source })
}

/// A later step failed. AppArmor allows the namespace, and then refuses what is done in it.
pub(super) fn failed_step(step: String, source: io::Error) -> Error {
    let needs_a_capability =
        ["make the", "write /proc", "set the host", "mount the new"].iter().any(|early| step.starts_with(early));
    match source.raw_os_error() {
        Some(libc::ENOSYS) => forbidden(format!("the kernel is too old to {step}"), "use Linux 5.12 or later"),
        Some(libc::EPERM | libc::EROFS)
            if step == "mount /proc"
                || source.kind() == io::ErrorKind::ReadOnlyFilesystem && step.contains("/proc") =>
        {
            forbidden(
                "parts of /proc are covered, as they are in a container, so the kernel allows no new one",
                IN_A_CONTAINER,
            )
        }
        _ if needs_a_capability => explain(&source, setting).unwrap_or(Error::Step { step, source }),
        _ => Error::Step { step, source },
    }
}

fn explain(error: &io::Error, setting: impl Fn(&str) -> Option<u64>) -> Option<Error> {
    Some(match error.raw_os_error()? {
        libc::ENOSPC if setting(MAX_NAMESPACES) == Some(0) => forbidden(
            format!("user namespaces are switched off ({MAX_NAMESPACES} is 0)"),
            format!("switch them on with `sudo sysctl -w {MAX_NAMESPACES}=15000`"),
        ),
        libc::ENOSPC => forbidden(
            "this user has reached a limit on namespaces",
            "end some sandboxes, or raise the limits that `sysctl user` lists",
        ),
        libc::EPERM | libc::EACCES if setting(DEBIAN_SWITCH) == Some(0) => forbidden(
            format!("only root may make user namespaces ({DEBIAN_SWITCH} is 0)"),
            format!("allow them with `sudo sysctl -w {DEBIAN_SWITCH}=1`"),
        ),
        libc::EPERM | libc::EACCES if setting(APPARMOR_SWITCH) == Some(1) => forbidden(
            format!("AppArmor keeps user namespaces from programs without a profile ({APPARMOR_SWITCH} is 1)"),
            "allow them to this program alone:\n  soundstage doctor --apparmor | sudo tee \
                 /etc/apparmor.d/soundstage\n  sudo apparmor_parser -r /etc/apparmor.d/soundstage",
        ),
        libc::EPERM | libc::EACCES => forbidden(
            "user namespaces are forbidden to this process, by a seccomp filter, a security module or a chroot",
            IN_A_CONTAINER,
        ),
        libc::EINVAL | libc::ENOSYS => forbidden(
            "this kernel has no user namespaces",
            "use Linux 5.12 or later, built with CONFIG_USER_NS (on Windows, WSL 2)",
        ),
        _ => return None,
    })
}

/// The AppArmor profile that lets this program, where it is now, make user namespaces.
pub fn apparmor_profile() -> io::Result<String> {
    let program = env::current_exe()?;
    // In a profile, these are patterns or end the name.
    let literal = |char: char| ("\\\"*?[]{}^,@".contains(char).then_some('\\')).into_iter().chain([char]);
    let path: String = program.to_string_lossy().chars().flat_map(literal).collect();
    Ok(format!(
        "# Lets Soundstage make user namespaces. Its sandboxes deny them to what runs inside.\n\
         abi <abi/4.0>,\n\nprofile soundstage \"{path}\" flags=(unconfined) {{\n  userns,\n}}\n"
    ))
}

fn forbidden(cause: impl Into<String>, remedy: impl Into<String>) -> Error {
    Error::Forbidden { cause: cause.into(), remedy: remedy.into() }
}

fn setting(name: &str) -> Option<u64> {
    fs::read_to_string(format!("/proc/sys/{}", name.replace('.', "/"))).ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_refusal_names_its_own_remedy() {
        for (errno, name, value, remedy) in [
            (libc::ENOSPC, MAX_NAMESPACES, 0, "user.max_user_namespaces=15000"),
            (libc::ENOSPC, MAX_NAMESPACES, 9, "end some sandboxes"),
            (libc::EPERM, DEBIAN_SWITCH, 0, "kernel.unprivileged_userns_clone=1"),
            (libc::EACCES, APPARMOR_SWITCH, 1, "doctor --apparmor"),
            (libc::EPERM, APPARMOR_SWITCH, 0, "seccomp=unconfined"),
        ] {
            let error =
                explain(&io::Error::from_raw_os_error(errno), |asked| (asked == name).then_some(value)).unwrap();
            assert!(error.hint().unwrap().contains(remedy), "{error:?}");
        }
    }
}
