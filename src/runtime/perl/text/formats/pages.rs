//! `write`: runs a handle's format, and starts a new page when its text does not fit.

use super::{Variable, replace_accumulator, variable};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::io::{Handle, output};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::{Flow, Host, current_package};
use crate::value::{Code, Str, Value};

/// Runs a format. Only the machine can give it the variables of the frames that are running.
pub type Run<H> = fn(&mut H, &Code) -> Flow<()>;

pub fn write<H: Host>(host: &mut H, handle: &Handle, run: Run<H>) -> Flow<Value> {
    let name = handle.page.format.borrow().clone();
    let format = match &name {
        Some(name) => find(host, name),
        None => handle.glob.slots().format.borrow().clone(),
    };
    let Some(format) = format else {
        fail!(host, "Undefined format \"{}\" called", name.unwrap_or_else(|| handle.glob.name.clone()))
    };
    // Inside a format, `$%` and its like are those of the handle being written to.
    let selected = std::mem::replace(&mut host.io.selected, handle.glob.clone());
    let written = run(host, &format).and_then(|()| paginate(host, handle, run));
    host.io.selected = selected;
    written.map(Value::from)
}

fn find(host: &mut dyn Host, name: &Str) -> Option<Code> {
    let package = current_package(host);
    host.symbols.find_glob(name, &package)?.slots().format.borrow().clone()
}

fn top_format(host: &mut dyn Host, handle: &Handle) -> Flow<Option<Code>> {
    if let Some(name) = handle.page.top_format.borrow().clone() {
        let Some(format) = find(host, &name) else { fail!(host, "Undefined top format \"{name}\" called") };
        return Ok(Some(format));
    }
    let names = [format!("{}_TOP", handle.glob.name), format!("{}_TOP", handle.glob.full_name()), "main::top".into()];
    Ok(names.into_iter().find_map(|name| find(host, &name.into())))
}

fn line_count(text: &Str) -> i64 {
    memchr::memchr_iter(b'\n', text.bytes()).count() as i64
}

/// Sends what is in `$^A`, with a header before each page that it starts.
fn paginate<H: Host>(host: &mut H, handle: &Handle, run: Run<H>) -> Flow<bool> {
    let (page, mut is_page_new) = (&handle.page, false);
    while handle.is_open() && page.lines_left.get() < line_count(&variable(host, Variable::Accumulator)?) {
        let Some(top) = top_format(host, handle)? else {
            page.lines_left.set(page.length.get());
            break;
        };
        if is_page_new && page.lines_left.get() <= 0 {
            break;
        }
        let mut body = replace_accumulator(host, Str::default())?;
        if is_page_new {
            let last_newline = memchr::memchr_iter(b'\n', body.bytes()).nth(page.lines_left.get() as usize - 1);
            let end = last_newline.map_or(0, |at| at + 1);
            output::write_text(host, handle, &body.slice(0..end))?;
            body = body.slice(end..body.len());
        }
        if page.number.get() > 0 {
            let separator = variable(host, Variable::PageSeparator)?;
            output::write_text(host, handle, &separator)?;
        }
        page.lines_left.set(page.length.get());
        page.number.update(|number| number.saturating_add(1));
        run(host, &top)?;
        let header = replace_accumulator(host, body)?;
        send(host, handle, &header)?;
        is_page_new = true;
    }
    let body = replace_accumulator(host, Str::default())?;
    send(host, handle, &body)
}

fn send(host: &mut dyn Host, handle: &Handle, text: &Str) -> Flow<bool> {
    let lines_left = handle.page.lines_left.get() - line_count(text);
    if handle.is_open() {
        handle.page.lines_left.set(lines_left.max(0));
        if lines_left < 0 {
            warnings::warn(host, Category::Io, "page overflow")?;
        }
    }
    output::write_text(host, handle, text)
}
