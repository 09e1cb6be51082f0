//! perl's name for each op. Where one op here stands for several of perl's, the name depends on its operands.

use crate::optree::{Detail, Flags, OpCode, OpRef};
use crate::runtime::perl::text::transliteration::Transliteration;

pub fn name(op: OpRef) -> String {
    let info = op.code().info();
    let has_integer_form =
        matches!(info.name, "add" | "subtract" | "multiply" | "divide" | "modulo" | "negate" | "ncmp")
            || info.description.starts_with("numeric")
            || info.description.contains("crement");
    let is_on_array = || op.kids().first().is_some_and(|kid| matches!(kid.code(), OpCode::PadAv | OpCode::Rv2Av));
    match op.code() {
        OpCode::FileTest if let Detail::Letter(letter) = op.detail.get() => format!("ft{}", file_test_name(letter)),
        OpCode::MethodNamed if let Detail::Method(call) = op.detail.get() => method_kind(&call.name.to_string()).into(),
        OpCode::Keys | OpCode::Values | OpCode::Each if is_on_array() => format!("a{}", info.name),
        OpCode::Transliterate if op.compiled().is_some_and(|table: &Transliteration| table.options.returns_copy) => {
            "transr".into()
        }
        OpCode::EnterEval => info.name.into(),
        _ if op.has(Flags::INTEGER) && has_integer_form => format!("i_{}", info.name),
        _ if op.has(Flags::NUMERIC) => format!("n{}", info.name),
        _ => info.name.into(),
    }
}

fn file_test_name(letter: u8) -> &'static str {
    const NAMES: &str = "Rrread Wrwrite Xrexec reread wewrite xeexec eis ssize Mmtime Aatime Cctime Orowned oeowned \
        zzero Ssock cchr bblk ffile ddir ppipe usuid gsgid ksvtx llink ttty Ttext Bbinary";
    NAMES.split(' ').find_map(|row| row.strip_prefix(char::from(letter))).unwrap_or_default()
}

/// A qualified method is looked for from somewhere other than its invocant's class.
fn method_kind(name: &str) -> &'static str {
    match name.rsplit_once("::") {
        None => "method_named",
        Some(("SUPER", _)) => "method_super",
        Some((class, _)) if class.ends_with("::SUPER") => "method_redir_super",
        Some(_) => "method_redir",
    }
}
