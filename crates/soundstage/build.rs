//! Links the program at a fixed address.
//!
//! Its tables (time zones, Unicode, HTML entities) hold some 80,000 pointers. Relocating them at every start would take
//! as long as the rest of `exec --name`, and give each keeper 2 MB of memory that it cannot share.

fn main() {
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|found| found == value);
    let is_static = std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder inside, there is one library less to load. The static guest needs this archive too.
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
