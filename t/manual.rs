//! Runs the examples in the manuals: each `perl` or `ruby` block must print the `output` block that follows it.

mod support;

fn check_examples(manual: &str) {
    let blocks: Vec<&str> = manual.split("```").skip(1).step_by(2).collect();
    let mut checked = 0;
    for (index, block) in blocks.iter().enumerate() {
        let (language, source): (&[&str], _) = match block.split_once('\n') {
            Some(("perl", source)) => (&[], source),
            Some(("ruby", source)) => (&["--ruby"], source),
            _ => continue,
        };
        let expected =
            blocks.get(index + 1).and_then(|block| block.strip_prefix("output\n")).expect("an example has its output");
        for switches in support::MODES {
            let outcome = support::run(&[language, switches].concat(), source);
            assert_eq!((outcome.output.as_str(), outcome.errors.as_str()), (expected, ""), "{source}");
        }
        checked += 1;
    }
    assert!(checked > 0);
}

#[test]
fn operator_manual() {
    check_examples(include_str!("../perlop.md"));
}

#[test]
fn ruby_manual() {
    check_examples(include_str!("../docs/ruby.md"));
}

#[test]
fn perl_manual() {
    check_examples(include_str!("../docs/perl.md"));
}

#[test]
fn readme() {
    check_examples(include_str!("../README.md"));
}

#[test]
fn the_listing_in_the_operator_manual_is_real() {
    let listing = support::run(&["--concise", "-exec"], "1 < $n < 10;").output;
    assert!(listing.contains("cmpchain_dup") && include_str!("../perlop.md").contains(&listing), "{listing}");
}
