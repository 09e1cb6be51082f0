//! A rules engine: each discount is a line of Perl, compiled once and asked about every order.

use perlite::{Error, Handle, Interpreter, Language::Perl};
use serde::{Deserialize, Serialize};

const RULES: &str = r#"
use v5.40;
[
    { name => 'bulk',    percent => 10, applies => sub ($order) { 10 <= $order->{items} < 100 } },
    { name => 'pallet',  percent => 25, applies => sub ($order) { $order->{items} >= 100 } },
    { name => 'student', percent => 15, applies => sub ($order) { $order->{email} =~ /\.edu\z/ } },
]
"#;

#[derive(Deserialize)]
struct Rule {
    name: String,
    percent: u8,
    applies: Handle,
}

#[derive(Serialize)]
struct Order {
    email: &'static str,
    items: u32,
}

fn best_rule<'a>(perl: &mut Interpreter, rules: &'a [Rule], order: &Order) -> Result<Option<&'a Rule>, Error> {
    let mut best: Option<&Rule> = None;
    for rule in rules {
        if best.is_none_or(|best| rule.percent > best.percent) && perl.apply(&rule.applies, (order,))? {
            best = Some(rule);
        }
    }
    Ok(best)
}

fn main() -> Result<(), Error> {
    let mut perl = Interpreter::new();
    let rules: Vec<Rule> = perl.eval_as(Perl, RULES)?;
    for (email, items) in [("ann@example.com", 2), ("bo@example.com", 40), ("cy@example.edu", 40)] {
        match best_rule(&mut perl, &rules, &Order { email, items })? {
            Some(Rule { name, percent, .. }) => println!("{email}: {percent}% off ({name})"),
            None => println!("{email}: full price"),
        }
    }
    Ok(())
}
