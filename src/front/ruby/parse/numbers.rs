//! Numeric literals. A rational or an imaginary one becomes a call that converts its spelling.

use num_bigint::{BigInt, Sign};

use super::{Parser, Rule, Token, is_word_byte};
use crate::front::ruby::Parsed;
use crate::front::ruby::nodes::{Kind, Node};
use crate::value::ruby::Symbol;
use crate::value::ruby::sym;

const RADIX_PREFIXES: [(&str, u32); 5] = [("0x", 16), ("0b", 2), ("0o", 8), ("0d", 10), ("0", 8)];

impl Parser<'_> {
    pub(super) fn signed_number(&mut self, sign: Token) -> Parsed<Node> {
        let is_negative = self.text(sign) == "-";
        self.source.position = sign.end;
        let digits = self.peek(Rule::term);
        self.number(digits, if is_negative { Sign::Minus } else { Sign::Plus })
    }

    pub(super) fn number(&mut self, token: Token, sign: Sign) -> Parsed<Node> {
        let digits = self.text(token).replace('_', "").to_lowercase();
        self.source.position = token.end;
        let kind = match self.rest() {
            rest if let suffix @ (b"r" | b"i" | b"ri") =
                &rest[..rest.iter().take_while(|byte| is_word_byte(**byte)).count()] =>
            {
                let whole = if token.rule == Rule::integer { integer(&digits) } else { None };
                let digits = whole.map_or(digits, |whole| whole.to_string());
                let (spelling, length) =
                    (format!("{}{digits}", if sign == Sign::Minus { "-" } else { "" }), suffix.len());
                let (spelling, conversions) = match suffix {
                    b"i" => (spelling + "i", &[sym!("to_c")][..]),
                    _ => (spelling, &[sym!("to_r"), sym!("i")][..length]),
                };
                self.source.position += length;
                let convert = |number, name: &Symbol| self.call_node(token.start, number, *name, &[]);
                return Ok(conversions.iter().fold(self.string_node(token.start, spelling.as_bytes()), convert));
            }
            _ if token.rule == Rule::float => {
                let number = digits.parse::<f64>().unwrap_or_default();
                Kind::Float { value: self.arena.keep(if sign == Sign::Minus { -number } else { number }.into()) }
            }
            _ => {
                let Some(number) = integer(&digits) else { return self.fail("invalid digit in numeric literal") };
                Kind::Integer { value: self.arena.keep(if sign == Sign::Minus { -number } else { number }.into()) }
            }
        };
        Ok(self.node(token.start, kind))
    }
}

fn integer(digits: &str) -> Option<BigInt> {
    let prefixed = RADIX_PREFIXES.into_iter().find(|(prefix, _)| digits.len() > 1 && digits.starts_with(prefix));
    let (prefix, radix) = prefixed.unwrap_or(("", 10));
    BigInt::parse_bytes(&digits.as_bytes()[prefix.len()..], radix)
}
