//! Calls of methods and blocks, and chains of comparisons.

use super::variables::Evaluated;
use super::{Built, Generator};
use crate::front::ruby::Parsed;
use crate::front::ruby::locals::Variable;
use crate::front::ruby::nodes::{Code, Form, Kind, Node, Nodes};
use crate::optree::chain::{cmpchain_extend, cmpchain_finish, cmpchain_start};
use crate::optree::ruby::{BlockArgument, CallSite, Calling};
use crate::optree::{Detail, OpCode, OpRef};
use crate::value::ruby::{Symbol, sym};

/// A call under construction.
pub(super) struct Message {
    pub name: Symbol,
    pub calling: Calling,
    /// The receiver, and then the arguments.
    pub operands: Vec<OpRef>,
    pub is_spread: bool,
    pub has_keywords: bool,
    pub keyword_names: Vec<Symbol>,
    pub block: BlockArgument,
}

impl Message {
    pub fn new(name: Symbol, calling: Calling, operands: Vec<OpRef>) -> Message {
        Message {
            name,
            calling,
            operands,
            is_spread: false,
            has_keywords: false,
            keyword_names: Vec::new(),
            block: BlockArgument::None,
        }
    }

    pub fn calling_on(receiver: Node) -> Calling {
        if let Kind::SelfObject = receiver.kind { Calling::OnSelf } else { Calling::WithReceiver }
    }
}

pub(super) fn is_plain_list(items: &[Node]) -> bool {
    !items.iter().any(|item| matches!(item.kind, Kind::Splat { .. }))
}

/// The names and the values of keywords that are all written out, each once.
fn literal_keywords(argument: Node) -> Option<(Vec<Symbol>, Vec<Node>)> {
    let Kind::KeywordHash { elements } = argument.kind else { return None };
    let pair = |element: &Node| match element.kind {
        Kind::Assoc { key, value } if let Kind::Symbol { unescaped } = key.kind => Some((unescaped, value)),
        _ => None,
    };
    let (names, values): (Vec<_>, Vec<_>) = elements.iter().map(pair).collect::<Option<_>>()?;
    let distinct = names.iter().collect::<hashbrown::HashSet<_>>().len();
    (distinct == names.len()).then_some((names, values))
}

impl Generator {
    fn op_for(&self, code: OpCode, message: Message) -> OpRef {
        let Message { name, calling, operands, is_spread, has_keywords, keyword_names, block } = message;
        let count = operands.len() - 1 - usize::from(block == BlockArgument::Passed);
        let mut site = CallSite::new(name, calling, count as u32);
        (site.is_spread, site.has_keywords, site.block) = (is_spread, has_keywords, block);
        site.keyword_names = self.ops.arena.keep_slice(&keyword_names);
        self.ops.scalars(code, &operands).detailed(Detail::Call(self.keep(site)))
    }

    pub(super) fn send_message(&self, message: Message) -> OpRef {
        let is_plain = !message.is_spread
            && !message.has_keywords
            && message.keyword_names.is_empty()
            && message.block == BlockArgument::None;
        let operator = OpCode::for_ruby_method(message.name.name())
            .filter(|(_, count)| is_plain && count + 1 == message.operands.len());
        self.op_for(operator.map_or(OpCode::SendMessage, |(code, _)| code), message)
    }

    pub(super) fn send(&self, name: &str, operands: &[OpRef]) -> OpRef {
        self.send_message(Message::new(Symbol::new(name), Calling::OnSelf, operands.to_vec()))
    }

    pub(super) fn support_module(&self) -> OpRef {
        self.ops.constant(self.state.core.support)
    }

    /// A call to the library's support module.
    pub(super) fn support(&self, name: &str, arguments: &[OpRef]) -> OpRef {
        self.send(name, &[&[self.support_module()], arguments].concat())
    }

    fn add_arguments(&mut self, message: &mut Message, arguments: &[Node], block: Option<Node>) -> Parsed<()> {
        message.is_spread = !is_plain_list(arguments);
        message.has_keywords = arguments.last().is_some_and(|last| matches!(last.kind, Kind::KeywordHash { .. }));
        let (positional, keywords) = arguments.split_at(arguments.len() - usize::from(message.has_keywords));
        let sole_splat = keywords.first().and_then(|keywords| match keywords.kind {
            Kind::KeywordHash { elements: [only] } if let Kind::AssocSplat { value } = only.kind => Some(value),
            _ => None,
        });
        if message.is_spread || sole_splat.is_some() {
            // The array needs no copy if nothing can change it before the call.
            let can_wait =
                keywords.is_empty() || sole_splat.is_some_and(|it| matches!(it.kind, Kind::LocalVariableRead { .. }));
            match positional {
                [only] if can_wait && let Kind::Splat { expression: Some(all) } = only.kind => {
                    message.operands.push(self.value(all)?)
                }
                _ if message.is_spread => message.operands.push(self.array(positional)?),
                _ => positional
                    .iter()
                    .try_for_each(|argument| self.operand(argument).map(|op| message.operands.push(op)))?,
            }
            message.operands.extend(match sole_splat {
                Some(hash) => Some(self.value(hash).map(|hash| self.support("keywords", &[hash]))?),
                None => keywords.first().map(|keywords| self.value(keywords)).transpose()?,
            });
        } else {
            let mut arguments = arguments.to_vec();
            if let Some((names, values)) = arguments.last().and_then(|last| literal_keywords(last)) {
                arguments.splice(arguments.len() - 1.., values);
                (message.has_keywords, message.keyword_names) = (false, names);
            }
            for argument in arguments {
                message.operands.push(self.operand(argument)?);
            }
        }
        message.block = match block.map(|block| (block.kind, block.line)) {
            Some((Kind::Block { code }, line)) => {
                let site = self.site_of(line);
                let call = std::mem::replace(&mut self.ops.site, site);
                self.literal_block(code).inspect(|_| self.ops.site = call)?
            }
            Some((Kind::BlockArgument { expression }, _)) => {
                message.operands.push(self.condition(expression)?);
                BlockArgument::Passed
            }
            _ => BlockArgument::None,
        };
        Ok(())
    }

    fn literal_block(&mut self, code: Code) -> Parsed<BlockArgument> {
        self.inner_scope(code, self.scope.name, self.scope.block_depth + 1).map(BlockArgument::Literal)
    }

    pub(super) fn with_literal_block(&mut self, receiver: OpRef, name: Symbol, code: Code) -> Built {
        let block = self.literal_block(code)?;
        Ok(self.send_message(Message { block, ..Message::new(name, Calling::WithReceiver, vec![receiver]) }))
    }

    pub(super) fn call(
        &mut self,
        receiver: Option<Node>,
        name: Symbol,
        arguments: &[Node],
        block: Option<Node>,
        form: Form,
    ) -> Built {
        if let (Some(Kind::String { unescaped }), "freeze", []) = (receiver.map(|it| it.kind), name.name(), arguments) {
            return Ok(self.shared_string(unescaped));
        }
        if let (Some(Kind::Array { elements }), "max" | "min", [], None) =
            (receiver.map(|it| it.kind), name.name(), arguments, block)
            && is_plain_list(elements)
            && elements.iter().all(|element| !matches!(element.kind, Kind::KeywordHash { .. }))
        {
            let items = elements.iter().map(|element| self.value(element)).collect::<Parsed<Vec<_>>>()?;
            return Ok(self.support(&format!("{name}_of"), &items));
        }
        let mut steps = Vec::new();
        let lent = if form == Form::Ordinary && block.is_none() {
            receiver.and_then(|receiver| self.lent_block(receiver))
        } else {
            None
        };
        let held = match receiver {
            Some(receiver) if form == Form::SafeNavigation => Some(self.hold(receiver, &mut steps)?),
            _ => None,
        };
        let object = match (receiver, held) {
            _ if lent.is_some() && matches!(name.name(), "call" | "yield" | "[]") => {
                return self.invoke(lent, name, Calling::WithReceiver, arguments);
            }
            _ if lent.is_some() && matches!(name.name(), "nil?" | "!") && arguments.is_empty() => {
                return Ok(self.ops.conditional(
                    self.raw_block(lent),
                    self.ops.constant(false),
                    self.ops.constant(true),
                ));
            }
            (_, Some(held)) => self.held(held)?,
            (Some(receiver), _) => self.operand(receiver)?,
            (None, _) => self.self_object(),
        };
        let calling =
            receiver.map_or(if form == Form::Variable { Calling::Bare } else { Calling::OnSelf }, Message::calling_on);
        let mut message = Message::new(name, calling, vec![object]);
        self.add_arguments(&mut message, arguments, block)?;
        let call = self.send_message(message);
        steps.push(held.map_or(Ok(call), |held| self.unless_nil(held, call))?);
        Ok(self.sequence(&steps))
    }

    /// `&.` does not ask its receiver whether it is `nil`.
    pub(super) fn unless_nil(&mut self, receiver: Evaluated, action: OpRef) -> Built {
        let is_nil = self.held(receiver).map(|receiver| self.send("===", &[self.nil(), receiver]))?;
        Ok(self.ops.conditional(is_nil, self.nil(), action))
    }

    pub(super) fn super_call(&mut self, arguments: Nodes, block: Option<Node>) -> Built {
        let mut message = Message::new(sym!("super"), Calling::OnSelf, vec![self.self_object()]);
        self.add_arguments(&mut message, arguments, block).map(|()| self.op_for(OpCode::InvokeSuper, message))
    }

    pub(super) fn yield_call(&mut self, block: Option<&Variable>, arguments: Nodes) -> Built {
        self.invoke(block, sym!("yield"), Calling::OnSelf, arguments)
    }

    /// The block is the last operand, where a receiver would be the first.
    fn invoke(&mut self, block: Option<&Variable>, name: Symbol, calling: Calling, arguments: &[Node]) -> Built {
        let mut message = Message::new(name, calling, Vec::new());
        self.add_arguments(&mut message, arguments, None)?;
        message.operands.push(self.raw_block(block));
        Ok(self.op_for(OpCode::InvokeBlock, message))
    }

    pub(super) fn chain(&mut self, left: Node, comparisons: Nodes) -> Built {
        let (first, mut chain) = (self.operand(left)?, None);
        for comparison in comparisons {
            let Kind::Comparison { name, right } = comparison.kind else { continue };
            // The chain gives the op its real operands.
            let op = self.send_message(Message::new(name, Calling::WithReceiver, vec![first, first]));
            let right = self.operand(right)?;
            match &mut chain {
                Some(chain) => cmpchain_extend(chain, op, right),
                None => chain = Some(cmpchain_start(first, op, right)),
            }
        }
        Ok(chain.map_or(first, |chain| cmpchain_finish(&self.ops, chain)))
    }
}
