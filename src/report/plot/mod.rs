//! Plots as data, which the scripts in `assets/plot/` draw in the browser.

mod figure;
mod series;

pub use self::figure::{Figure, HorizontalAxis, Limit, Marker, Plot};
pub use self::series::{LineStyle, MAX_BUCKETS, Series};
