//! The editor's HTML page, which is the same for every problem.

use serde::Serialize;

use crate::report::markup::render_template;

/// The view of `editor.html`.
#[derive(Serialize)]
struct EditorPage {
    title: &'static str,
}

pub fn render_editor_page() -> String {
    render_template("editor.html", &EditorPage { title: "Requirement editor" })
}
