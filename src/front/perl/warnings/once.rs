//! The `once` warning: a package variable that the program mentions only once.

use super::PendingWarning;
use crate::front::perl::Parser;
use crate::optree::SourceKind;
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;
use crate::runtime::perl::{methods, scalars, search_path, symbols, warnings};
use crate::value::{Glob, Str, Value};

impl Parser<'_> {
    /// Notes a package variable that the program is about to mention for the first time.
    pub fn note_mention(&mut self, name: &Str) {
        let is_exempt = symbols::is_always_global(name.bytes()) || is_read_by_others(name);
        if self.kind == SourceKind::Program
            && !is_exempt
            && !name.bytes().ends_with(b"::")
            && warnings::is_on(self.host, &self.pragmas, Category::Once)
            && self.host.symbols.find_glob(name, &self.pragmas.package).is_none()
        {
            let glob = self.host.symbols.glob(name, &self.pragmas.package);
            self.first_mentions.push(PendingWarning(self.new_site(self.line()), glob));
        }
    }

    pub fn report_single_mentions(&mut self) -> Flow<()> {
        for PendingWarning(site, glob) in std::mem::take(&mut self.first_mentions) {
            if is_mentioned_once(&glob) && !self.is_built_in(&glob.package) && !self.is_inherited_method(&glob) {
                self.warn_at(
                    site,
                    Category::Once,
                    format!("Name \"{}\" used only once: possible typo", glob.full_name()),
                )?;
            }
        }
        Ok(())
    }

    /// perl makes a glob for each inherited method that has been called.
    fn is_inherited_method(&mut self, glob: &Glob) -> bool {
        let class = self.host.symbols.find_class(&glob.package);
        class.is_some_and(|class| methods::find(self.host, &class, &glob.name).is_some())
    }

    /// A built-in module reads its variables without mentioning them.
    fn is_built_in(&self, package: &Str) -> bool {
        let loaded = self.host.globals.include.hash();
        let origin =
            loaded.table().get(&crate::front::perl::modules::module_file(package)).and_then(scalars::fetch_quietly);
        matches!(origin, Some(Value::Str(path)) if search_path::is_built_in(&path))
    }
}

/// Whether the interpreter, or a module as common as `Exporter`, gives this variable a meaning. perl takes a leading
/// underscore to say so.
fn is_read_by_others(name: &Str) -> bool {
    let leaf = symbols::split_name(name).1;
    matches!(leaf.bytes(), b"a" | b"b" | b"ISA" | b"VERSION" | b"AUTOLOAD")
        || leaf.bytes().starts_with(b"EXPORT")
        || leaf.bytes().starts_with(b"_")
        || name.bytes().starts_with(b"DB::")
}

/// Besides its one mention, the stash holds such a glob, and so does the note of it.
fn is_mentioned_once(glob: &Glob) -> bool {
    let slots = glob.slots();
    let is_untouched = !glob.scalar().raw().is_defined()
        && glob.code().is_none()
        && glob.io().is_none()
        && slots.array.borrow().as_ref().is_none_or(|array| array.elements().is_empty())
        && slots.hash.borrow().as_ref().is_none_or(|hash| hash.table().is_empty());
    glob.mentions() <= 1 && glob.header().count() == 3 && is_untouched && !glob.is_imported(b'*')
}
