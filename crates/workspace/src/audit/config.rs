//! Reads a git config file as git does, and remembers where each setting is.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Setting {
    /// As `git config --list` prints it: in lower case, but for the subsection.
    pub key: Vec<u8>,
    /// A bare name has none, and means true.
    pub value: Option<Vec<u8>>,
    /// From the name to the end of the value's last line, without the line break.
    pub span: Range<usize>,
}

impl Setting {
    /// Section, subsection and name.
    pub(super) fn parts(&self) -> (&[u8], Option<&[u8]>, &[u8]) {
        let is_dot = |byte: &u8| *byte == b'.';
        match self.key.iter().position(is_dot).zip(self.key.iter().rposition(is_dot)) {
            None => (b"", None, &self.key),
            Some((first, last)) => (&self.key[..first], self.key.get(first + 1..last), &self.key[last + 1..]),
        }
    }

    /// With a section header of its own.
    pub(super) fn text(&self) -> Vec<u8> {
        let quoted = |bytes: &[u8]| {
            let escaped = bytes.iter().flat_map(|&byte| match byte {
                b'"' | b'\\' => vec![b'\\', byte],
                b'\n' => b"\\n".to_vec(),
                _ => vec![byte],
            });
            b" \"".iter().copied().chain(escaped).chain([b'"']).collect::<Vec<_>>()
        };
        let (section, subsection, name) = self.parts();
        let value = self.value.as_deref().map(|value| [b" =", &quoted(value)[..]].concat()).unwrap_or_default();
        [b"[", section, &subsection.map(quoted).unwrap_or_default(), b"]\n\t", name, &value, b"\n"].concat()
    }
}

/// Nothing if git would refuse the file, or if it has a NUL, at which git cuts keys short.
pub(super) fn parse(text: &[u8]) -> Option<Vec<Setting>> {
    if text.contains(&0) {
        return None;
    }
    let mut reader = Reader { text, at: if text.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 }, last: 0 };
    let (mut settings, mut section) = (Vec::new(), Vec::new());
    let mut key_bytes = 0;
    while reader.at < text.len() {
        match reader.next() {
            byte if is_space(byte) => {}
            b'#' | b';' => while reader.next() != b'\n' {},
            b'[' => section = reader.section()?,
            byte if byte.is_ascii_alphabetic() => {
                // Every key repeats its section, which may be as long as the file.
                key_bytes = Some(key_bytes + section.len()).filter(|bytes| *bytes <= 64 * text.len())?;
                settings.push(reader.setting(&section, byte)?);
            }
            _ => return None,
        }
    }
    Some(settings)
}

/// Git's own, which leaves out form feeds and vertical tabs.
fn is_space(byte: u8) -> bool {
    b" \t\r\n".contains(&byte)
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-'
}

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
    /// Where the byte that was last returned began.
    last: usize,
}

impl Reader<'_> {
    /// CRLF and the end of the file both read as a line feed.
    fn next(&mut self) -> u8 {
        let (byte, length) = match self.text[self.at..] {
            [] => (b'\n', 0),
            [b'\r', b'\n', ..] => (b'\n', 2),
            [byte, ..] => (byte, 1),
        };
        (self.last, self.at) = (self.at, self.at + length);
        byte
    }

    /// With the dot that follows it in a key.
    fn section(&mut self) -> Option<Vec<u8>> {
        let (mut name, mut byte) = (Vec::new(), self.next());
        while is_name(byte) || byte == b'.' {
            name.push(byte.to_ascii_lowercase());
            byte = self.next();
        }
        if is_space(byte) {
            while is_space(byte) && byte != b'\n' {
                byte = self.next();
            }
            name.push((byte == b'"').then_some(b'.')?);
            loop {
                let byte = match self.next() {
                    b'"' => break,
                    b'\\' => self.next(),
                    byte => byte,
                };
                name.push((byte != b'\n').then_some(byte)?);
            }
            byte = self.next();
        }
        (byte == b']' && !name.is_empty()).then(|| [&name[..], b"."].concat())
    }

    fn setting(&mut self, section: &[u8], mut byte: u8) -> Option<Setting> {
        let (start, mut key) = (self.last, section.to_vec());
        while is_name(byte) {
            key.push(byte.to_ascii_lowercase());
            byte = self.next();
        }
        while byte == b' ' || byte == b'\t' {
            byte = self.next();
        }
        let value = match byte {
            b'\n' => None,
            b'=' => Some(self.value()?),
            _ => return None,
        };
        Some(Setting { key, value, span: start..self.last })
    }

    fn value(&mut self) -> Option<Vec<u8>> {
        let (mut value, mut kept, mut is_quoted, mut is_comment) = (Vec::new(), 0, false, false);
        loop {
            match self.next() {
                b'\n' => return (!is_quoted).then(|| value[..kept].to_vec()),
                _ if is_comment => continue,
                byte if is_space(byte) && !is_quoted => {
                    value.extend((!value.is_empty()).then_some(byte));
                    continue;
                }
                b'#' | b';' if !is_quoted => {
                    is_comment = true;
                    continue;
                }
                b'"' => is_quoted = !is_quoted,
                b'\\' => match self.next() {
                    b'\n' => {}
                    b'n' => value.push(b'\n'),
                    b't' => value.push(b'\t'),
                    b'b' => value.push(8),
                    byte @ (b'\\' | b'"') => value.push(byte),
                    _ => return None,
                },
                byte => value.push(byte),
            }
            kept = value.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Versions of git differ on whether white space within a value becomes spaces.
    fn spaced(bytes: Vec<u8>) -> String {
        String::from_utf8_lossy(&bytes).replace(['\t', '\r'], " ")
    }

    fn by_us(text: &[u8]) -> Option<String> {
        let line = |Setting { key, value, .. }| {
            [key, value.map(|value| [b"\n", &value[..]].concat()).unwrap_or_default(), vec![0]].concat()
        };
        Some(spaced(parse(text)?.into_iter().flat_map(line).collect()))
    }

    fn by_git(text: &[u8]) -> Option<String> {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("file"), text).unwrap();
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home.path()).current_dir(&home);
        let output =
            git.env("GIT_CONFIG_NOSYSTEM", "1").args(["config", "-z", "--list", "-f", "file"]).output().unwrap();
        output.status.success().then(|| spaced(output.stdout))
    }

    const PLAUSIBLE: &str = concat!(
        r#"\u{feff}?((\[[aB.-]{1,3}([ \t]+"([aB. \]#]|\\[a"\\]){0,3}")?\])?[ \t\r]?"#,
        r#"([aB][1-]?[ \t]?(=([aB =\t\r#;]|"[a #;]{0,2}"|\\[ntb"\\\n]|\\\r\n){0,6})?|[#;][a\\"]{0,2})?\r?\n){1,4}(a=\\?)?"#
    );

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_file_reads_as_git_reads_it(text in PLAUSIBLE, noise in r#"[\[\]"\\ \n\r\x0b\x0c=_.é]?"#, at: prop::sample::Index) {
            prop_assert_eq!(by_us(text.as_bytes()), by_git(text.as_bytes()));
            let (head, tail) = text.as_bytes().split_at(at.index(text.len()));
            let spoiled = [head, noise.as_bytes(), tail].concat();
            prop_assert_eq!(by_us(&spoiled), by_git(&spoiled));
        }

        #[test]
        fn a_setting_can_be_cut_out_and_written_again(text in PLAUSIBLE) {
            let pairs = |settings: &[Setting]| settings.iter().map(|it| (it.key.clone(), it.value.clone())).collect::<Vec<_>>();
            let settings = parse(text.as_bytes()).unwrap_or_default();
            for (at, setting) in settings.iter().enumerate() {
                let (mut rest, mut others) = (text.clone().into_bytes(), settings.clone());
                rest.drain(others.remove(at).span);
                prop_assert_eq!(pairs(&parse(&rest).unwrap()), pairs(&others));
                if setting.parts().0 != b"" {
                    prop_assert_eq!(pairs(&parse(&setting.text()).unwrap()), pairs(&settings[at..=at]));
                }
            }
        }
    }
}
