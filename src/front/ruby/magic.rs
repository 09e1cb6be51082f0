//! Magic comments, such as `# encoding:` and `# frozen_string_literal:`, at the top of a file.

use crate::front::source::without_byte_order_mark;
use crate::runtime::ruby::{Origin, Script};
use crate::value::ruby::Encoding;

#[derive(Clone, Copy)]
pub struct MagicComments {
    pub encoding: Encoding,
    /// Absent if the file leaves it to the command line.
    pub freezes_strings: Option<bool>,
}

impl MagicComments {
    /// Fails with a message if the encoding is one that no program can be in.
    pub fn of(script: &Script) -> Result<MagicComments, String> {
        let text = without_byte_order_mark(script.text.bytes());
        let lines =
            || text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).skip(usize::from(script.has_prelude()));
        let first = lines().nth(usize::from(lines().next().is_some_and(|line| line.starts_with(b"#!"))));
        let encoding = match first.and_then(|line| setting(line, "coding")).filter(|name| !name.is_empty()) {
            Some(name) => named(&name)?,
            None => script.origin.encoding(),
        };
        let opening = lines().take_while(|line| line.is_empty() || line.starts_with(b"#"));
        let freezing = opening.filter_map(|line| setting(line, "frozen_string_literal")).last();
        Ok(MagicComments {
            encoding,
            freezes_strings: freezing.and_then(|value| value.to_ascii_lowercase().parse().ok()),
        })
    }
}

impl Script {
    /// Whether its first line is code that switches have added.
    fn has_prelude(&self) -> bool {
        self.origin == Origin::Program && self.line == 0
    }
}

/// What follows `name:` or `name=` in a comment.
fn setting(line: &[u8], name: &str) -> Option<String> {
    let comment = String::from_utf8_lossy(line.strip_prefix(b"#")?);
    let normal = comment.to_ascii_lowercase().replace('-', "_");
    let value = normal
        .match_indices(name)
        .find_map(|(at, _)| comment[at + name.len()..].trim_start().strip_prefix([':', '=']))?;
    Some(
        value
            .trim_start()
            .chars()
            .take_while(|letter| letter.is_ascii_alphanumeric() || "-_".contains(*letter))
            .collect(),
    )
}

fn named(name: &str) -> Result<Encoding, String> {
    // Emacs adds the kind of line end to the name.
    let bare = ["-unix", "-dos", "-mac"].iter().find_map(|ending| name.strip_suffix(ending));
    match Encoding::named(name.as_bytes()).or_else(|| Encoding::named(bare?.as_bytes())) {
        Some(encoding) if encoding.is_ascii_compatible() => Ok(encoding),
        Some(encoding) => Err(format!("{encoding} is not ASCII compatible")),
        None => Err(format!("unknown or invalid encoding in the magic comment: {name}")),
    }
}
