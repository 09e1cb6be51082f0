//! The entries of `%Config` that say where things are, and where an installer is to put them.
//!
//! They are those of the installed Perl, so a module that perlite installs is found by both.

use std::path::Path;

use crate::runtime::perl::search_path;

/// Each key with its folder.
pub fn facts() -> Vec<(String, String)> {
    let installed: Vec<String> = search_path::installed_folders().iter().map(ToString::to_string).collect();
    let find = |is_wanted: &dyn Fn(&str) -> bool| installed.iter().find(|folder| is_wanted(folder)).cloned();
    let library = installed.last().cloned().unwrap_or_default();
    let for_machine = machine_library().unwrap_or_else(|| library.clone());
    let vendor = find(&|folder| folder.ends_with("vendor_perl") || folder == "/usr/share/perl5");
    let vendor = vendor.unwrap_or_else(|| library.clone());
    let vendor_for_machine = find(&|folder| folder.contains("-linux-gnu/perl5/")).unwrap_or_else(|| vendor.clone());
    let site = search_path::site_folder().display().to_string();

    let mut facts = Vec::new();
    let mut add = |name: &str, folder: &str| {
        facts.extend([name.into(), format!("{name}exp"), format!("install{name}")].map(|key| (key, folder.into())));
    };
    add("privlib", &library);
    add("archlib", &for_machine);
    add("vendorlib", &vendor);
    add("vendorarch", &vendor_for_machine);
    add("sitelib", &site);
    add("sitearch", &site);
    add("scriptdir", "/usr/bin");
    for (owner, prefix, manuals) in
        [("", "/usr", "share/man"), ("vendor", "/usr", "share/man"), ("site", "/usr/local", "man")]
    {
        add(&format!("{owner}prefix"), prefix);
        add(&format!("{owner}bin"), &format!("{prefix}/bin"));
        add(&format!("{owner}script"), &format!("{prefix}/bin"));
        add(&format!("{owner}man1dir"), &format!("{prefix}/{manuals}/man1"));
        add(&format!("{owner}man3dir"), &format!("{prefix}/{manuals}/man3"));
    }
    facts
}

/// The installed Perl's folder for what depends on the machine.
pub fn machine_library() -> Option<String> {
    let mut folders = search_path::installed_folders().into_iter().map(|folder| folder.to_string());
    folders.rfind(|folder| Path::new(folder).join("Config.pm").exists())
}
