//! Random programs, which must give the same output, warnings and line numbers fused and unfused.

use proptest::prelude::*;

use crate::generators::{perl, ruby};
use crate::support::{MODES, run};

fn agree(language: &[&str], program: &str) -> Result<(), TestCaseError> {
    let [fused, unfused] = MODES.map(|switches| run(&[language, switches].concat(), program));
    prop_assert_eq!(fused.status, Some(0), "{}", fused.errors);
    prop_assert_eq!(fused, unfused);
    Ok(())
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn fused_and_unfused_perl_agree(program in perl::program()) {
        agree(&[], &program)?;
    }

    #[test]
    fn fused_and_unfused_ruby_agree(program in ruby::program()) {
        agree(&["--ruby", "-w"], &program)?;
    }
}
