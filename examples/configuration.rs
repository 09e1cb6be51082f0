//! A configuration loader: the file is Ruby, and its value fills a struct or says where it does not fit.
//!
//! `cargo run --example configuration [FILE]`

use perlite::{Error, Interpreter, Language::Ruby};
use serde::Deserialize;

const SAMPLE: &str = r#"
{
  name: "shop-#{$stage}",
  log: $stage == "live" ? :warning : :debug,
  servers: (1..2).map { |n| { host: "web#{n}.example.com", port: 8000 + n } },
}
"#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    name: String,
    log: Level,
    servers: Vec<Server>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Debug,
    Warning,
}

#[derive(Deserialize)]
struct Server {
    host: String,
    port: u16,
}

fn load(name: &str, source: &str, stage: &str) -> Result<Settings, Error> {
    let mut ruby = Interpreter::new();
    ruby.set(Ruby, "$stage", stage)?;
    let script = ruby.compile(Ruby, name, source)?;
    ruby.execute(&script)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args().nth(1);
    let source = file.as_ref().map_or(Ok(SAMPLE.into()), std::fs::read_to_string)?;
    let settings = load(file.as_deref().unwrap_or("sample.rb"), &source, "live")?;
    println!("{} logs at level {:?}", settings.name, settings.log);
    settings.servers.iter().for_each(|Server { host, port }| println!("  {host}:{port}"));

    if let Err(error) = load("sample.rb", &SAMPLE.replace("8000", "65534"), "test") {
        println!("With ports that are too high: {error}");
    }
    Ok(())
}
