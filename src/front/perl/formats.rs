//! `format` definitions. Each becomes a sub with a `formline` op for each line of its picture.

use crate::runtime::perl::declarations::Declared;
use std::any::Any;

use super::Parser;
use super::tokens::Rule;
use crate::front::scopes::Captures;
use crate::optree::context::{self, in_list, in_scalar, in_void};
use crate::optree::{Access, Body, Capture, Detail, Enclosure, OpCode, OpRef};
use crate::runtime::perl::text::formats::Picture;
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Flow, Want};
use crate::value::{Code, Definition, Label, Str, Value};

impl Parser<'_> {
    pub(super) fn format_definition(&mut self) -> Flow<Option<OpRef>> {
        self.advance();
        let name = self.accept_waiting(Rule::name).map_or_else(|| "STDOUT".into(), |name| self.text(name));
        let glob = self.host.symbols.glob(&name, &self.pragmas.package);
        self.move_to(self.source.after_space());
        self.filter_through_line(|line| line.trim_ascii_end() == b".")?;
        self.source.expect_lines();
        self.move_to(self.source.next_line(self.source.position));
        let code =
            self.format_code(Label { is_format: true, ..Label::new(glob.package.clone(), glob.name.clone()) })?;
        self.note_declaration(self.build.span.start, || Declared::Code(code.clone()));
        if self.errors.is_empty() && glob.slots().format.replace(Some(code)).is_some() {
            self.warn(Category::Redefine, format_args!("Format {name} redefined"))?;
        }
        Ok(None)
    }

    fn format_code(&mut self, label: Label) -> Flow<Code> {
        let enclosure = self.scopes.enclosure();
        self.open_sub(Captures::WhenCreated);
        let (first_bareword, first_list_op) = (self.barewords.len(), self.list_ops.len());
        let (needed_scope, scope, mut statements) = (self.needs_scope, self.open_scope(), Vec::new());
        while let Some(picture) = self.picture_line()? {
            statements.extend([self.build.leaf(OpCode::NextState), self.format_line(&picture)?].map(in_void));
            self.scopes.introduce();
        }
        self.check_barewords(first_bareword);
        self.report_scalar_contexts(first_list_op, Want::Caller)?;
        self.close_scope(scope);
        self.needs_scope = needed_scope;
        let root = self.build.op(OpCode::LeaveSub, &[in_void(self.sequence(OpCode::LineSeq, &statements))]);
        root.detailed(Detail::Compiled(self.keep(Box::<Enclosure>::new(enclosure) as Box<dyn Any>)));
        let (body, _) = self.finish_body(label, root);
        let captures = self.first_instances(body).into();
        let definition = Definition::Compiled { body: body.erased(), captures };
        Ok(Code::with(body.label.clone(), definition))
    }

    /// The variables that a format sees when the code around it is not running.
    fn first_instances(&mut self, body: &Body) -> Vec<Value> {
        let instance = |capture: &Capture| match capture {
            Capture::Fresh(sigil) => Capture::fresh(*sigil),
            Capture::Outer(lexical) | Capture::Weak(lexical) => {
                self.scopes.open_function(Captures::WhenCompiled);
                self.scopes.find(self.host, &lexical.name);
                self.scopes.close_function().captured_values.pop().unwrap_or_else(|| Capture::fresh(lexical.sigil()))
            }
        };
        body.captures.iter().map(instance).collect()
    }

    /// The next line that is not a comment, unless it is the `.` that ends the format.
    fn picture_line(&mut self) -> Flow<Option<Str>> {
        loop {
            let mut start = self.source.position;
            if self.source.heredoc_lines.0 == start {
                start = self.source.heredoc_lines.1.max(start);
            }
            let end = self.source.next_line(start);
            self.last_start = start;
            self.move_to(end);
            self.build.site = self.new_site(self.source.line_at(end));
            match &self.source.text()[start..end] {
                [b'.', rest @ ..] if rest.trim_ascii().is_empty() => return Ok(None),
                [b'#', ..] => {}
                line @ [.., b'\n'] => return Ok(Some(self.decode(line))),
                _ => return self.fatal("Format not terminated"),
            }
        }
    }

    fn format_line(&mut self, text: &Str) -> Flow<OpRef> {
        let picture = Picture::read(text);
        let values = if picture.has_fields() { self.format_arguments()? } else { None };
        let (values, repeats) =
            (values.map(|values| in_list(context::alias(values, Access::Argument))), picture.repeats());
        let op = self.build.marked(OpCode::Formline, values.as_slice());
        op.detailed(Detail::Compiled(self.keep(Box::new(picture) as Box<dyn Any>)));
        if repeats { self.modifier_loop(OpCode::And, in_scalar(op), self.build.leaf(OpCode::Stub)) } else { Ok(op) }
    }

    /// The line after a picture. Braces let it go on over several lines.
    fn format_arguments(&mut self) -> Flow<Option<OpRef>> {
        let start = self.source.position;
        let end = self.source.next_line(start + open_length(&self.source.text()[start..]).unwrap_or(0));
        let line = &self.source.text()[start..end];
        if line.trim_ascii_start().starts_with(b"{") {
            let block = self.block_value()?;
            self.move_to(self.source.next_line(self.source.position));
            return Ok(Some(block));
        }
        if line.trim_ascii_end() == b"." {
            return Ok(None);
        }
        let line = line.strip_suffix(b"\n").unwrap_or(line).to_vec();
        let values = self.inside(line, start, |parser| {
            let statements = parser.statements()?;
            parser.expect_end().map(|()| statements)
        })?;
        self.move_to(end);
        Ok(match values[..] {
            [] => None,
            [_, only] => Some(only),
            _ => Some(self.sequence(OpCode::Scope, &values)),
        })
    }
}

/// The length of a line of arguments, which goes on past a newline that is inside quotes or brackets.
fn open_length(text: &[u8]) -> Option<usize> {
    let (mut quote, mut depth, mut at) = (None, 0, 0);
    loop {
        match (&text[at..], quote) {
            ([] | [b'\n', b'.', b'\n', ..], _) => return (quote.is_none() && depth <= 0).then_some(at),
            ([b'\n' | b'#', ..], None) if depth <= 0 => return Some(at),
            ([b'\\', _, ..], _) | ([b'$', b'"' | b'\'' | b'#' | b'(' | b')', ..], None) => at += 1,
            ([byte, ..], Some(open)) if *byte == open => quote = None,
            ([byte @ (b'"' | b'\''), ..], None) => quote = Some(*byte),
            ([b'(' | b'[' | b'{', ..], None) => depth += 1,
            ([b')' | b']' | b'}', ..], None) => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}
