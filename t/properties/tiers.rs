//! Random programs, which must give the same output, warnings and line numbers as a tree, lowered, and as native code.

use proptest::prelude::*;

use crate::generators::{perl, ruby};
use crate::loops;
use crate::support::{MODES, run};

fn agree(language: &[&str], program: &str) -> Result<(), TestCaseError> {
    let [lowered, tree, native] = MODES.map(|switches| run(&[language, switches].concat(), program));
    prop_assert_eq!(lowered.status, Some(0), "{}", lowered.errors);
    prop_assert_eq!(&lowered, &tree);
    prop_assert_eq!(&native, &tree);
    Ok(())
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn the_tiers_agree_on_perl(program in perl::program()) {
        agree(&[], &program)?;
    }

    #[test]
    fn the_tiers_agree_on_ruby(program in ruby::program()) {
        agree(&["--ruby", "-w"], &program)?;
    }
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn the_tiers_agree_on_perl_whose_types_change_in_a_loop(program in loops::PERL.program()) {
        agree(&[], &program)?;
    }

    #[test]
    fn the_tiers_agree_on_ruby_whose_types_change_in_a_loop(program in loops::RUBY.program()) {
        agree(&["--ruby"], &program)?;
    }
}
