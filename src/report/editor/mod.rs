//! The requirement editor's page, and the JSON that its script receives. The script only edits and draws.

mod evaluated_trace;
mod page;
mod responses;

pub use self::evaluated_trace::EvaluatedTrace;
pub use self::page::render_editor_page;
pub use self::responses::{EditorContext, RequirementPreview, SignalSuggestion};
