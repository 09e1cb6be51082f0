//! Random patterns, formats, templates and Storable images: each works or raises an error that `eval` catches.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{MODES, run};

const PATTERN_PARTS: &str = r"a b . \w \d \b ^ $ \K \R \X \G \1 \xdf \x{100} \pL ( ) ( ) [ ] { } \ | * + ? - : = ! , 0 9
    99999999999 (? (?: (?< (?<= (?| (?( (?& (?R) (?-1) (?# (?^ (?[ ]) [: :] (* ACCEPT PRUNE: \k \g \N{ U+ \p{ \b{ wb i x";
const FORMAT_PARTS: &str = "% % % - + # 0 7 . * 2$ v h ll c s d u x b e g f a 99999999999999999999";
const TEMPLATE_PARTS: &str = "a A Z b H c W U s l q n w u f x X @ . / ( ) [ ] < > ! % * 0 2 70 99999999999999999999";

const PRELUDE: &str = r#"
no warnings; use Storable qw(freeze thaw);
my @values = (3, -1, 2.5, 'word', "\x{100}\xe9", undef, '1.2.3');
my $shared = [@values]; my $image = freeze([$shared, { key => $shared }, \1, qr/a/i, bless [], 'Class']);
"#;

/// A single-quoted string made of some of `parts`.
fn joined(parts: &'static str) -> impl Strategy<Value = String> {
    let parts = select(parts.split_whitespace().collect::<Vec<_>>());
    vec(parts, 1..10).prop_map(|parts| format!("'{}'", parts.concat().replace('\\', r"\\")))
}

fn attempt() -> impl Strategy<Value = String> {
    prop_oneof![
        joined(PATTERN_PARTS).prop_map(|pattern| format!("my $pattern = {pattern}; s/$pattern/x/gr for @values")),
        joined(FORMAT_PARTS).prop_map(|format| format!("sprintf {format}, @values")),
        joined(TEMPLATE_PARTS).prop_map(|template| format!("pack {template}, @values")),
        joined(TEMPLATE_PARTS).prop_map(|template| format!(r#"unpack {template}, "\2\1ab\xff\0\3cde\x{{100}}""#)),
        (15..100, 0..2, prop_oneof![0..36, 0..256]).prop_map(|(offset, length, byte)| {
            format!("my $copy = $image; substr $copy, {offset}, {length}, chr {byte}; thaw $copy")
        }),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn bad_input_is_an_error_that_can_be_caught(attempts in vec(attempt(), 1..400)) {
        let steps: String = attempts.iter().map(|attempt| format!("() = eval {{ {attempt} }};\n")).collect();
        let outcome = run(MODES[0], &format!("{PRELUDE}{steps}print 'finished';"));
        prop_assert_eq!((outcome.status, outcome.output.as_str()), (Some(0), "finished"), "{}", outcome.errors);
    }
}
