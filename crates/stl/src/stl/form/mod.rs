//! A requirement as nested, filled-in templates, after Hoxha, Mavridis and Fainekos, "ViSpec: a graphical tool for
//! elicitation of MTL requirements", IROS 2015. It is converted to text, which the ordinary parser then reads.

mod fields;
mod requirement;
mod timeline;

pub use self::fields::FormValidationError;
pub use self::requirement::RequirementForm;
pub use self::timeline::TimelineRow;
