//! Reads the paths in git's index.

/// Whether the index lists a file directly in `folder`, which is empty or ends in a slash.
pub(super) fn has_file_in(index: &[u8], folder: &[u8]) -> bool {
    // Only the config says whether ids are SHA-1 or SHA-256, but the wrong guess does not parse.
    [20, 32].into_iter().any(|id_bytes| search(index, folder, id_bytes).is_some())
}

fn search(index: &[u8], folder: &[u8], id_bytes: usize) -> Option<()> {
    let (&[0, 0, 0, version @ 2..=4], rest) = index.strip_prefix(b"DIRC")?.split_first_chunk()? else { return None };
    let (count, mut rest) = rest.split_first_chunk()?;
    let mut path = Vec::new();
    for _ in 0..u32::from_be_bytes(*count) {
        let flags = u16::from_be_bytes(*rest.get(40 + id_bytes..)?.first_chunk()?);
        let mut at = 42 + id_bytes + if flags & 0x4000 == 0 { 0 } else { 2 };
        // Version 4 says how much to drop from the end of the path before, and has no padding.
        let mut dropped = path.len();
        if version == 4 {
            let length = rest.get(at..)?.iter().take(4).position(|byte| byte & 0x80 == 0)? + 1;
            dropped = rest[at..at + length].iter().fold(0, |sum, byte| (sum << 7) + usize::from(byte & 0x7f) + 1) - 1;
            at += length;
        }
        path.truncate(path.len().checked_sub(dropped)?);
        let length = rest.get(at..)?.iter().position(|&byte| byte == 0)?;
        path.extend(&rest[at..at + length]);
        if path.len().min(0xfff) != usize::from(flags & 0xfff) || path.len() > 0xffff {
            return None;
        } else if path.strip_prefix(folder).is_some_and(|name| !name.is_empty() && !name.contains(&b'/')) {
            return Some(());
        }
        rest = rest.get(if version == 4 { at + length + 1 } else { (at + length + 8) & !7 }..)?;
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn noise_lists_nothing(version in 2..5u8, noise in prop::collection::vec(prop::sample::select(vec![0, 0, 1, 0x40, 0xff]), 0..300)) {
            prop_assert!(!super::has_file_in(&[b"DIRC\0\0\0", &[version][..], &noise].concat(), b"hooks/"));
        }
    }
}
