//! Compiles a method's body at its first call.
//!
//! Most methods of a library never run, and their text is far smaller than their ops. So a file is parsed whole, which
//! finds its errors, and then keeps only the text of each method. A method sees no outer local, and so parses alike again.

use super::build::Generator;
use super::magic::MagicComments;
use super::{parse, with_parser};
use crate::front::source::Source;
use crate::optree::ruby::{DeferredMethod, Scope};
use crate::runtime::Flow;
use crate::runtime::ruby::{Origin, Ruby, Script};

pub fn compile_method(ruby: &mut Ruby, method: &'static DeferredMethod) -> Flow<&'static Scope> {
    let (line, origin) = (method.site.line.get(), if method.is_built_in { Origin::BuiltIn } else { Origin::File });
    let script = Script { text: method.text.clone(), file: method.site.pragmas.file.clone(), line, origin };
    let magic = MagicComments { encoding: method.encoding, freezes_strings: Some(method.freezes_strings) };
    let source = Source::new(method.text.clone(), line, 0);
    with_parser(ruby, &script, source, magic, &[], |ruby, parser: &mut parse::Parser| {
        Generator::build_deferred(ruby.state, method, parser.named_method()?.1, parser.arena)
    })
}
