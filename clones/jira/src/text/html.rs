//! Writes a document in HTML, for `renderedFields` and `renderedBody`.

use soundstage_kit::text::escape_html;

use super::adf::Node;

pub(super) fn render(node: &Node) -> String {
    let inner = || String::from_iter(node.content.iter().map(render));
    let tag = match node.kind.as_str() {
        "text" => return node.marks.iter().fold(escape_html(&node.text), marked),
        "hardBreak" => return "<br/>\n".into(),
        "rule" => return "<hr />".into(),
        "heading" => &format!("h{}", node.attrs["level"]),
        "paragraph" => "p",
        "codeBlock" => "pre",
        "blockquote" => "blockquote",
        "panel" => "div",
        "bulletList" | "taskList" | "decisionList" => "ul",
        "orderedList" => "ol",
        "listItem" | "taskItem" | "decisionItem" => "li",
        "table" => "table",
        "tableRow" => "tr",
        "tableHeader" => "th",
        "tableCell" => "td",
        _ => return escape_html(node.label()) + &inner(),
    };
    format!("<{tag}>{}</{tag}>", inner())
}

fn marked(text: String, mark: &Node) -> String {
    let tag = match (mark.kind.as_str(), mark.attribute("href")) {
        ("link", href) if href.starts_with("http") => return format!("<a href=\"{}\">{text}</a>", escape_html(href)),
        ("strong", _) => "b",
        ("em", _) => "em",
        ("strike", _) => "del",
        ("underline", _) => "ins",
        ("code", _) => "tt",
        _ => return text,
    };
    format!("<{tag}>{text}</{tag}>")
}
