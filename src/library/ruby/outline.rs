//! Defines the methods in a file of `core/`, without compiling them.
//!
//! Such a file keeps to a layout that can be read by lines. `class NAME`, `class << NAME` or `module NAME` starts
//! a line, and names something that exists. Two spaces in stand `def`, `alias`, `private` and `module_function`. A
//! method is one line, or runs to its `end` with no blank line inside.

use std::cell::OnceCell;

use super::{FUNCTION, PRIVATE, PUBLIC};
use crate::runtime::ruby::State;
use crate::value::Value;
use crate::value::ruby::{MethodBody, Module, Symbol};

pub fn define(state: &State, mut rest: &'static str) {
    let (mut module, mut visibility) = (state.core.object, PUBLIC);
    while let Some((line, after)) = rest.split_once('\n') {
        if let Some(signature) = line.strip_prefix("  def ") {
            let (text, name) = (&rest[..line.len() + 1 + body_length(after)], method_name(signature));
            super::define(state, module, name, MethodBody::Source(text, OnceCell::new()), visibility);
            rest = &rest[text.len()..];
            continue;
        }
        match (line, line.strip_prefix("  alias ").and_then(|names| names.split_once(' '))) {
            (_, Some((new, old))) => {
                let method = module.find_method(Symbol::new(old)).expect("an alias follows its method");
                state.put_method(module, Symbol::new(new), method.clone());
            }
            ("  private", _) => visibility = PRIVATE,
            ("  module_function", _) => visibility = FUNCTION,
            _ if line.starts_with("class ") || line.starts_with("module ") => {
                (module, visibility) = (opened(state, line), PUBLIC)
            }
            _ => {}
        }
        rest = after;
    }
}

fn method_name(signature: &str) -> &str {
    signature.split(['(', ' ']).next().unwrap_or(signature)
}

fn body_length(text: &str) -> usize {
    let is_inside =
        |line: &&str| ["   ", "  rescue", "  else", "  ensure", "  end\n"].iter().any(|start| line.starts_with(start));
    text.split_inclusive('\n').take_while(is_inside).map(str::len).sum()
}

fn opened(state: &State, line: &str) -> Module {
    let name = line.rsplit(' ').next().unwrap_or(line);
    let object = if name == "self" {
        Some(state.main.clone())
    } else {
        state.core.object.constants.borrow().get(&Symbol::new(name)).cloned()
    };
    match object {
        Some(object) if line.contains("<<") => state.singleton(&object),
        Some(Value::Module(module)) => Some(module),
        _ => None,
    }
    .expect("a core file opens only what exists")
}
