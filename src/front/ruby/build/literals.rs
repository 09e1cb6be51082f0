//! Literals.

use super::calls::is_plain_list;
use super::{Built, Generator};
use crate::front::ruby::nodes::{Kind, Node, Nodes};
use crate::front::ruby::{Diagnostic, Parsed};
use crate::optree::{OpCode, OpRef};
use crate::runtime::Want;
use crate::runtime::ruby::{Global, Outcome, regexp};
use crate::value::Value;
use crate::value::ruby::{Encoded, Text};

/// An array literal with this many elements is worth keeping whole.
const SHORTEST_TABLE: usize = 16;

/// The elements as one constant, if there are many and none of them can change.
fn table_of(elements: Nodes) -> Option<Value> {
    let constant = |element: &Node| match element.kind {
        Kind::Nil => Some(Value::Undef),
        Kind::Integer { value } | Kind::Float { value } => Some(value.clone()),
        Kind::Symbol { unescaped } => Some(unescaped.into()),
        _ => None,
    };
    if elements.len() < SHORTEST_TABLE {
        return None;
    }
    elements.iter().map(constant).collect::<Option<Vec<_>>>().map(Outcome::into_value)
}

impl Generator {
    pub(super) fn literal(&mut self, node: Node) -> Built {
        Ok(match node.kind {
            Kind::Nil => self.nil(),
            Kind::True => self.ops.constant(true),
            Kind::False => self.ops.constant(false),
            Kind::Integer { value } | Kind::Float { value } => self.ops.constant(value.clone()),
            Kind::Symbol { unescaped } => self.ops.constant(unescaped),
            Kind::String { unescaped } if self.freezes_strings => self.shared_string(unescaped),
            Kind::String { unescaped } => self.frozen_string(unescaped).recoded(OpCode::PutString),
            Kind::InterpolatedString { parts } => self.interpolation(parts)?,
            Kind::InterpolatedSymbol { content } => self.value(content).map(|text| self.send("to_sym", &[text]))?,
            Kind::XString { content } => {
                self.value(content).map(|command| self.send("`", &[self.self_object(), command]))?
            }
            Kind::RegularExpression { content, options } => self.regexp(content, options)?,
            Kind::Range { left, right, is_exclusive } => self.range(left, right, is_exclusive)?,
            Kind::Array { elements } if let Some(table) = table_of(elements) => {
                self.support("copy", &[self.ops.constant(table)])
            }
            Kind::Array { elements } => self.array(elements)?,
            Kind::Hash { elements } | Kind::KeywordHash { elements } => self.hash(elements)?,
            Kind::Data { content } => self.support("define_data", &[self.frozen_string(content)]),
            _ => return self.fail("this cannot stand for a value"),
        })
    }

    /// Finds the error that building a regular expression would.
    pub(super) fn check_pattern(&self, pattern: Node) -> Parsed<()> {
        if let Kind::RegularExpression { content, options } = pattern.kind
            && let Kind::String { unescaped } = content.kind
            && let Err(problem) = regexp::Regexp::new(unescaped.clone(), options & !regexp::ONCE)
        {
            let (span, message) =
                (pattern.span.start as usize..pattern.span.end as usize, format!("{problem}: /{}/", unescaped.lossy()));
            return Err(Box::new(Diagnostic { span, ..Diagnostic::on_line(pattern.line, message) }));
        }
        Ok(())
    }

    fn regexp(&mut self, content: Node, options: i64) -> Built {
        if let Kind::String { unescaped } = content.kind {
            return match regexp::Regexp::new(unescaped.clone(), options & !regexp::ONCE) {
                Ok(regexp) => Ok(self
                    .ops
                    .constant(Value::from(self.state.new_object(self.state.core.regexp).carrying(regexp)).frozen())),
                Err(problem) => self.fail(&format!("{problem}: /{}/", unescaped.lossy())),
            };
        }
        let source = self.value(content)?;
        let regexp = self.support("regexp", &[source, self.ops.constant(options & !regexp::ONCE)]);
        Ok(if options & regexp::ONCE != 0 { self.once(regexp) } else { regexp })
    }

    /// A range between literal integers, or with an open end, is a constant.
    fn range(&mut self, left: Option<Node>, right: Option<Node>, is_exclusive: bool) -> Built {
        let ends = [self.optional(left, Want::Scalar)?, self.optional(right, Want::Scalar)?];
        Ok(match ends.map(|end| if end.is(OpCode::Const) { end.constant().cloned() } else { None }) {
            [Some(first @ (Value::Int(_) | Value::Undef)), Some(last @ (Value::Int(_) | Value::Undef))] => {
                let range = self.state.new_range(self.state.core.range, [first, last, is_exclusive.into()]);
                self.ops.constant(range.frozen())
            }
            _ => self.support("range", &[ends[0], ends[1], self.ops.constant(is_exclusive)]),
        })
    }

    /// The one frozen string that all literals with this content give.
    pub(super) fn shared_string(&self, content: &Encoded) -> OpRef {
        self.ops.constant(self.state.intern(Text::holding(content.clone())))
    }

    pub(super) fn frozen_string(&self, content: &Encoded) -> OpRef {
        self.ops.constant(content.clone().into_value().frozen())
    }

    /// A value that nothing will change or keep, so that a string literal need not be copied.
    pub(super) fn read_only(&mut self, node: Node) -> Built {
        if let Kind::String { unescaped } = node.kind { Ok(self.frozen_string(unescaped)) } else { self.value(node) }
    }

    /// Keeps the first value that `op` gives, in a global without a name.
    fn once(&self, op: OpRef) -> OpRef {
        let kept = self.keep(Global { name: "%once", ..Global::default() });
        self.ops.logical(OpCode::Or, self.get_global(kept), self.set_global(kept, op))
    }

    fn interpolation(&mut self, parts: Nodes) -> Built {
        let piece = |part: &Node| match part.kind {
            Kind::String { unescaped } => Ok(self.frozen_string(unescaped)),
            _ => self.value(part).map(|value| self.ops.unary(OpCode::ToString, value)),
        };
        let pieces = parts.iter().map(piece).collect::<Parsed<Vec<_>>>()?;
        Ok(self.ops.scalars(OpCode::ConcatStrings, &pieces))
    }

    pub(super) fn new_array(&self, items: &[OpRef]) -> OpRef {
        self.ops.scalars(OpCode::NewArray, items)
    }

    /// Adds `*value` to an array that is new.
    pub(super) fn spread_into(&self, array: OpRef, value: OpRef) -> OpRef {
        self.support("spread", &[array, value])
    }

    pub(super) fn array(&mut self, elements: &[Node]) -> Built {
        let is_single = |element: &Node| match element.kind {
            Kind::KeywordHash { elements } => elements.iter().any(|pair| matches!(pair.kind, Kind::Assoc { .. })),
            _ => is_plain_list(&[element]),
        };
        let mut array = None;
        for run in elements.chunk_by(|first, second| is_single(first) && is_single(second)) {
            let addition = match run[0].kind {
                Kind::Splat { expression } => self.optional(expression, Want::Scalar)?,
                // `[**{}]` is empty.
                _ if !is_single(&run[0]) => {
                    self.value(run[0]).map(|keywords| self.support("unless_empty", &[keywords]))?
                }
                _ => run
                    .iter()
                    .map(|element| self.value(element))
                    .collect::<Parsed<Vec<_>>>()
                    .map(|items| self.new_array(&items))?,
            };
            array = Some(match array {
                None if is_single(&run[0]) => addition,
                _ => self.spread_into(array.unwrap_or_else(|| self.new_array(&[])), addition),
            });
        }
        Ok(array.unwrap_or_else(|| self.new_array(&[])))
    }

    fn hash(&mut self, elements: Nodes) -> Built {
        let (mut hash, mut items) = (None, Vec::new());
        let with_items = |generator: &Self, hash: Option<OpRef>, items: &[OpRef]| {
            let addition = generator.ops.scalars(OpCode::NewHash, items);
            hash.map_or(
                addition,
                |hash| if items.is_empty() { hash } else { generator.support("merge", &[hash, addition]) },
            )
        };
        for element in elements {
            match element.kind {
                Kind::Assoc { key, value } => items.extend([self.read_only(key)?, self.value(value)?]),
                Kind::AssocSplat { value } => {
                    let arguments = [with_items(self, hash, &std::mem::take(&mut items)), self.value(value)?];
                    hash = Some(self.support("merge", &arguments));
                }
                _ => {}
            }
        }
        Ok(with_items(self, hash, &items))
    }
}
