//! With the `embed` feature, builds this crate's own program as a static executable for `lib.rs` to include.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Names a guest that was built elsewhere, for another architecture say.
const PREBUILT: &str = "SOUNDSTAGE_GUEST_BINARY";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    if env::var_os("CARGO_FEATURE_EMBED").is_none() {
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let guest = match env::var_os(PREBUILT) {
        Some(path) => {
            println!("cargo::rerun-if-changed={}", path.display());
            path.into()
        }
        None => build(&out)?,
    };
    let bytes = fs::read(&guest).map_err(|error| format!("cannot read {}: {error}", guest.display()))?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&bytes);
    println!("cargo::rustc-env=GUEST_FINGERPRINT={:016x}", hasher.finish());
    fs::write(out.join("guest"), bytes)?;
    Ok(())
}

fn build(out: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let target = env::var("TARGET")?;
    // The outer build holds the lock on its own folder. One beside it serves every profile.
    let outer = out.ancestors().find(|path| path.join("CACHEDIR.TAG").exists());
    let folder = outer.map_or_else(|| out.join("target"), |outer| outer.join("guest"));
    let status = Command::new(env::var_os("CARGO").ok_or("CARGO is not set")?)
        .args(["build", "--release", "--bin", "soundstage-guest", "--target", &target, "--target-dir"])
        .arg(&folder)
        // With an explicit target, these flags stay away from procedural macros, which cannot be static.
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+crt-static\x1f-Crelocation-model=static")
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "s")
        .env("CARGO_PROFILE_RELEASE_LTO", "true")
        .env("CARGO_PROFILE_RELEASE_PANIC", "abort")
        .env("CARGO_PROFILE_RELEASE_STRIP", "true")
        .env_remove("CARGO_FEATURE_EMBED")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err("cannot build the static guest. If the linker found no static C library, install one \
                    (libc6-dev on Debian and Ubuntu, glibc-static on Fedora)"
            .into());
    }

    let guest = folder.join(target).join("release/soundstage-guest");
    // Cargo lists the program's sources, those of the wire crate included, in a Makefile rule.
    let rule = fs::read_to_string(guest.with_extension("d"))?.replace("\\ ", "\0");
    for source in rule.split_whitespace().skip(1).chain(["Cargo.toml"]) {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
    Ok(guest)
}
