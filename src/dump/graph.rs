//! A body as a Graphviz graph: the tree in grey, and the order of execution in colour.

use super::line::{self, Labels, identity};
use crate::optree::OpRef;

pub const OPENING: &str = "digraph ops {\n  node [shape=box, style=rounded, fontname=monospace]\n  \
    edge [fontname=monospace, fontsize=10]\n";
pub const CLOSING: &str = "}\n";

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// The lines for one body. `number` tells it from the others in the same graph.
pub fn cluster(number: usize, title: &str, root: OpRef, labels: &Labels) -> Vec<String> {
    let (mut ops, mut waiting) = (Vec::new(), vec![root]);
    while let Some(op) = waiting.pop() {
        ops.push(op);
        waiting.extend(op.kids().iter().rev());
    }
    let places: hashbrown::HashMap<usize, usize> = ops.iter().map(|op| identity(op)).zip(1..).collect();
    let node = |op: OpRef| format!("op{number}_{}", places.get(&identity(op)).unwrap_or(&0));
    let mut lines = vec![format!("  subgraph cluster_{number} {{"), format!("    label={}", quoted(title))];
    for op in ops {
        let faded = if labels.runs(op) { "" } else { ", color=gray, fontcolor=gray" };
        lines.push(format!(
            "    {} [label={}{faded}]",
            node(op),
            quoted(&line::short(op, super::Style::Concise, labels))
        ));
        lines.extend(op.kids().iter().map(|kid| format!("    {} -> {} [color=gray, dir=none]", node(op), node(kid))));
        if op.kids().len() > 1 {
            // Edges that are not drawn keep the kids in their order.
            let kids: Vec<String> = op.kids().iter().map(|kid| node(kid)).collect();
            lines.push(format!("    {{ rank=same; {} [style=invis] }}", kids.join(" -> ")));
        }
        let links = [(op.next.get(), "color=blue"), (line::conditional_side(op), "color=red, label=other")];
        if labels.runs(op) {
            for (target, look) in links {
                lines.extend(
                    target.map(|target| format!("    {} -> {} [{look}, constraint=false]", node(op), node(target))),
                );
            }
        }
    }
    lines.push("  }".into());
    lines
}
