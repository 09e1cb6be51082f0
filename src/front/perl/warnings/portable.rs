//! The `portable` and `overflow` warnings about numeric literals.

use crate::front::perl::Parser;
use crate::runtime::Flow;
use crate::runtime::perl::number;
use crate::runtime::perl::number::Number;
use crate::runtime::perl::warnings::Category;

impl Parser<'_> {
    /// A literal in base 2, 8 or 16 that needs more than 32 bits.
    pub fn check_portability(&mut self, spelling: &str, number: Number) -> Flow<()> {
        let radix = match spelling.as_bytes()[1].to_ascii_lowercase() {
            b'x' => 16,
            b'b' => 2,
            _ => 8,
        };
        if matches!(number, Number::Float(_)) {
            let message = format!("Integer overflow in {} number", number::radix_name(radix));
            self.warn_by_default(Category::Overflow, message)?;
        }
        number::portability_problem(number, radix).map_or(Ok(()), |problem| self.warn(Category::Portable, problem))
    }
}
