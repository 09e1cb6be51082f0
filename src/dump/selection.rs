//! Which bodies of a Perl program a listing shows.

use super::Dump;
use crate::library::perl::deparse::body_of;
use crate::machine::Machine;
use crate::optree::{Body, Detail};
use crate::runtime::perl::declarations::{Declarations, Declared};
use crate::runtime::perl::errors::fail;
use crate::runtime::{Flow, Host};
use crate::value::{Code, Str};

pub struct Section {
    pub title: Option<String>,
    pub body: &'static Body,
}

pub fn sections(vm: &mut Machine, main: &Code, dump: &Dump) -> Flow<Vec<Section>> {
    let mut sections = Vec::new();
    for package in &dump.packages {
        sections.extend(subs_of_package(vm, &package.as_str().into())?);
    }
    for name in &dump.subs {
        match name.as_str() {
            "__ANON__" => sections.extend(anonymous_subs(vm, main)),
            _ => sections.push(named_sub(vm, name)?),
        }
    }
    let is_alone = dump.subs.is_empty() && dump.packages.is_empty();
    let title = (!is_alone).then(|| "main program".into());
    if let Some(body) = body_of(main)
        && (is_alone || dump.main)
    {
        sections.push(Section { title, body });
    }
    Ok(sections)
}

fn named_sub(vm: &mut Machine, name: &str) -> Flow<Section> {
    let package = vm.symbols.main.clone();
    let Some(glob) = vm.symbols.find_glob(&name.into(), &package).filter(|glob| glob.code().is_some()) else {
        fail!(vm, "Can't list the sub {name}, which is not defined");
    };
    match glob.code().as_ref().and_then(body_of) {
        Some(body) => Ok(Section { title: Some(glob.full_name().to_string()), body }),
        None => fail!(vm, "Can't list the sub {}, which has no ops", glob.full_name()),
    }
}

/// A package that is not there is loaded first.
fn subs_of_package(vm: &mut Machine, name: &Str) -> Flow<Vec<Section>> {
    if vm.symbols.find_class(name).is_none() {
        vm.require(&format!("{}.pm", name.to_string().replace("::", "/")).into())?;
    }
    let package = vm.symbols.class(name);
    let mut names: Vec<Str> = package.stash.table().iter().map(|(name, _)| name.clone()).collect();
    names.sort();
    let globs = names.iter().filter_map(|name| vm.symbols.find_entry(&package, name));
    let section = |glob: crate::value::Glob| {
        Some(Section { title: Some(format!("FUNC: *{}", glob.full_name())), body: body_of(&glob.code()?)? })
    };
    Ok(globs.filter_map(section).collect())
}

/// Those of the main program and of its named subs, in the order of their lines.
fn anonymous_subs(vm: &mut Machine, main: &Code) -> Vec<Section> {
    let declared =
        vm.extension::<Declarations>().0.iter().flatten().filter_map(|declaration| match &declaration.what {
            Declared::Code(code) => body_of(code),
            _ => None,
        });
    let (mut pending, mut found): (Vec<&Body>, Vec<&Body>) = (declared.chain(body_of(main)).collect(), Vec::new());
    while let Some(body) = pending.pop() {
        body.root.get().any(|op| {
            if let Detail::Body(inner) = op.detail.get() {
                pending.push(inner);
                found.push(inner);
            }
            false
        });
    }
    found.sort_by_key(|body| body.root.get().span.get().start);
    let title = |body: &Body| {
        let (file, line) = body.label.origin.clone().unwrap_or_default();
        format!("{}[{file}:{line}]", body.label.full_name())
    };
    found.into_iter().map(|body| Section { title: Some(title(body)), body }).collect()
}
