//! Named functions that the op table describes by a prototype, and file tests.

use std::sync::LazyLock;

use hashbrown::HashMap;

use super::Parser;
use super::expressions::Precedence;
use super::prototypes::{Prototype, Slot};
use super::tokens::Rule;
use super::warnings::container_name;
use crate::optree::context::{self, in_list, in_scalar};
use crate::optree::{Access, Detail, Flags, Inputs, OpClass, OpCode, OpRef};
use crate::runtime::perl::convert;
use crate::runtime::{Features, Flow};
use crate::value::Str;

/// The op for a function's keyword.
pub fn find(keyword: &str) -> Option<OpCode> {
    static BY_KEYWORD: LazyLock<HashMap<&str, OpCode>> = LazyLock::new(|| {
        OpCode::ALL
            .iter()
            .filter(|code| code.info().prototype.is_some())
            .map(|code| (code.info().description, *code))
            .collect()
    });
    BY_KEYWORD.get(keyword).copied()
}

/// How many of the function's first arguments are handles that it creates.
fn handles_created(code: OpCode) -> usize {
    use OpCode::*;
    match code {
        Open | SysOpen | OpenDir | Socket | Accept => 1,
        Pipe | SocketPair => 2,
        _ => 0,
    }
}

impl Parser<'_> {
    pub(super) fn function(&mut self, code: OpCode) -> Flow<OpRef> {
        let has_parentheses = self.source.upcoming().starts_with('(');
        if code == OpCode::Open {
            self.check_open_precedence()?;
        }
        let prototype = Prototype::parse(if code == OpCode::Select {
            b"@"
        } else {
            code.info().prototype.unwrap_or_default().as_bytes()
        });
        if prototype.is_unary() && !has_parentheses {
            self.check_sign_after(code.info().description)?;
        }
        let arguments = self.prototyped_arguments(&prototype)?;
        if let (OpCode::Lock, &[variable]) = (code, arguments.as_slice()) {
            // Without threads there is nothing to lock, and the result is the variable, or a reference to it.
            let is_scalar = super::prototypes::sigil_of(variable) == Some(b'$');
            return Ok(if is_scalar { self.one_value(variable) } else { self.one_value(self.reference(variable)) });
        }
        let code = if code == OpCode::Select && arguments.len() > 1 { OpCode::SelectReady } else { code };
        let op = self.function_op(code, arguments)?;
        // `eof()` is the end of all the input files, and `eof` only of the last one read.
        Ok(if code == OpCode::Eof && has_parentheses && op.arity() == 0 {
            op.flagged(Flags::STACKED)
        } else {
            self.folded_call(op)
        })
    }

    pub(super) fn function_op(&mut self, code: OpCode, mut arguments: Vec<OpRef>) -> Flow<OpRef> {
        let (info, prototype) = (code.info(), Prototype::parse(code.info().prototype.unwrap_or_default().as_bytes()));
        if arguments.is_empty() {
            arguments.extend(self.default_argument(code));
        }
        // `pipe(my ($reader, $writer))`, and `lc(($one, $other))`, which is an error.
        let takes_one = matches!(prototype.slots[..], [Slot::Scalar | Slot::Topic]) && code != OpCode::Scalar;
        if let &[list] = arguments.as_slice()
            && list.is(OpCode::List)
            && (prototype.slots.len() > 1 || takes_one && list.items().len() > 1)
        {
            arguments = list.items().to_vec();
        }
        self.complete_arguments(&prototype, code.wording(), &mut arguments);
        if arguments.len() < prototype.required {
            // The error has been noted, and nothing must look for the missing operands.
            return Ok(self.build.leaf(OpCode::Stub));
        }
        self.check_arguments(code, &arguments)?;
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = self.function_argument(code, index, prototype.slot(index), argument)?;
        }
        if code == OpCode::Substr && arguments.len() == 4 {
            if arguments[0].is(OpCode::Const) || Self::is_aggregate(arguments[0]) {
                self.scalar_modified_by(arguments[0], "substr");
            }
            context::alias(arguments[0], Access::Modify);
        }
        let op = match (info.inputs, info.class) {
            (Inputs::Marks(_), _) => self.build.marked(code, &arguments),
            (_, OpClass::Listop) => {
                let op = self.build.marked(code, &arguments);
                op.kid(0).nulled();
                op
            }
            _ => self.build.op(code, &arguments),
        };
        op.arity.set(arguments.len() as u32);
        Ok(op)
    }

    /// What a function works on when it is given nothing, where its prototype does not say.
    fn default_argument(&mut self, code: OpCode) -> Option<OpRef> {
        match code {
            OpCode::Shift | OpCode::Pop if self.scopes.function().has_arguments => {
                Some(self.global(b'@', &self.host.globals.topic).flagged(Flags::IMPLIED))
            }
            OpCode::Shift | OpCode::Pop => Some(self.named_variable(b'@', &"ARGV".into())),
            OpCode::Stat | OpCode::Lstat | OpCode::Unlink => Some(self.topic()),
            _ => None,
        }
    }

    fn function_argument(&mut self, code: OpCode, index: usize, slot: Option<&Slot>, argument: OpRef) -> Flow<OpRef> {
        let name = code.info().description;
        Ok(match slot {
            None | Some(Slot::Rest) if matches!(code, OpCode::Formline | OpCode::Tie) => {
                in_list(context::alias(argument, Access::Argument))
            }
            None | Some(Slot::Rest) => in_list(if code == OpCode::Open { self.handle(argument) } else { argument }),
            Some(Slot::Reference(sigils))
                if sigils == b"@" && matches!(argument.code(), OpCode::PadHv | OpCode::Rv2Hv) =>
            {
                self.by_reference(name, index, sigils, argument)
            }
            Some(Slot::Reference(_)) if Self::is_aggregate(argument) => {
                context::whole(context::vivify_container(argument))
            }
            Some(Slot::Reference(_)) if argument.is(OpCode::Const) && matches!(code, OpCode::Tie | OpCode::Read) => {
                self.scalar_modified_by(argument.unflagged(Flags::BARE), name)
            }
            Some(Slot::Reference(sigils)) if argument.has(Flags::BARE) && sigils.contains(&b'*') => {
                let glob = self.handle(argument);
                self.reference(self.dereference(b'*', glob))
            }
            Some(Slot::Reference(sigils)) => {
                let is_misplaced = matches!(argument.code(), OpCode::Const) && sigils == b"@";
                if sigils == b"@" && !is_misplaced {
                    self.error_near(format_args!("Experimental {name} on scalar is now forbidden"));
                    return Ok(argument);
                }
                if !sigils.contains(&b'$') && !is_misplaced {
                    self.error(format_args!("Experimental {name} on scalar is now forbidden"));
                }
                in_scalar(self.by_reference(name, index, sigils, argument))
            }
            Some(Slot::Handle) if index < handles_created(code) => self.created_handle(argument),
            Some(Slot::Handle) => in_scalar(self.handle(argument)),
            _ if code == OpCode::SelectReady && index < 3 => in_scalar(self.reference(argument)),
            _ if matches!(code, OpCode::Truncate | OpCode::Chdir) && index == 0 => in_scalar(self.handle(argument)),
            _ if code == OpCode::Tie => in_scalar(argument.unflagged(Flags::BARE)),

            _ => in_scalar(argument),
        })
    }

    /// A bareword as the glob of that name. Anything else is left as it is.
    pub(super) fn handle(&mut self, argument: OpRef) -> OpRef {
        match argument.constant() {
            Some(name) if argument.has(Flags::BARE) && !argument.has(Flags::FOLDED) => {
                argument.unflagged(Flags::BARE);
                self.named_handle(&convert::plain_text(name))
            }
            _ => argument,
        }
    }

    pub(super) fn named_handle(&mut self, name: &Str) -> OpRef {
        let is_standard =
            matches!(name.bytes(), b"STDIN" | b"STDOUT" | b"STDERR" | b"ARGV" | b"ARGVOUT" | b"DATA" | b"_");
        if !is_standard && !self.has_feature(Features::BAREWORD_FILEHANDLES) {
            self.error(format_args!(
                "Bareword filehandle \"{name}\" not allowed under 'no feature \"bareword_filehandles\"'"
            ));
        }
        let glob = self.host.symbols.glob(name, &self.pragmas.package);
        // Mentioning a handle creates it, which `*name{IO}` can tell.
        if *name != *"_" {
            self.host.io.handle(glob.clone());
        }
        self.build.glob(&glob)
    }

    /// A variable that gets a new handle if it is undefined.
    fn created_handle(&mut self, argument: OpRef) -> OpRef {
        let name = match (argument.code(), argument.lexical(), argument.named_glob()) {
            (OpCode::PadSv, Some(lexical), _) => lexical.name.clone(),
            (OpCode::Rv2Sv, _, Some(glob)) => format!("${}", glob.name).into(),
            (OpCode::ArrayElement, ..) => {
                format!("${}[...]", container_name(argument.kid(0)).unwrap_or_default()).into()
            }
            (OpCode::HashElement, ..) => {
                format!("${}{{...}}", container_name(argument.kid(0)).unwrap_or_default()).into()
            }
            (OpCode::Rv2Sv, ..) => "_GEN_0".into(),
            _ => return in_scalar(context::alias(self.handle(argument), Access::Modify)),
        };
        self.build
            .unary(OpCode::Rv2Gv, context::alias(argument, Access::Modify))
            .detailed(Detail::Label(self.keep(name)))
    }

    /// `-e FILE`. In a stack such as `-f -r FILE`, the outer test is flagged as a probe.
    pub(super) fn file_test(&mut self) -> Flow<OpRef> {
        let token = self.advance();
        let letter = self.bytes(token)[1];
        // Parentheses after a file test only group: `-s ($file) . ".bak"` tests the backup.
        let operand = self.term_follows(Rule::want_argument)?.then(|| self.tested_file()).transpose()?;
        let operand = operand.filter(|operand| !operand.is(OpCode::Stub));
        let operand = match operand {
            Some(operand) => self.handle(operand),
            None if letter == b't' => self.named_handle(&"STDIN".into()),
            None => self.topic(),
        };
        let test = self.build.unary(OpCode::FileTest, operand).detailed(Detail::Letter(letter));
        Ok(if operand.is(OpCode::FileTest) && !operand.has(Flags::PARENS) { test.flagged(Flags::PROBE) } else { test })
    }

    /// `_` is the last file that was examined, even where a sub has that name, as it does for translations.
    fn tested_file(&mut self) -> Flow<OpRef> {
        let token = self.peek(Rule::want_argument)?;
        if self.bytes(token) != b"_" || self.source.text().get(token.end) == Some(&b'(') {
            return self.operand(Precedence::Shift);
        }
        self.move_to(token.end);
        Ok(self.named_handle(&"_".into()))
    }
}
