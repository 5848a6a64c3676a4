//! Results as plain text that fits 100 columns.

mod bar;
mod calibration;
pub mod calls;
mod dataset;
mod estimate;
mod page;
mod promotion;
mod purge;
mod replay;
mod runs;
mod scorecard;
mod triage;

pub use page::{Page, Row, Style, Tone, inert};

use crate::Warning;

/// A result that can be shown in a terminal.
pub trait Terminal {
    /// Writes the answer first, and then the detail.
    fn write(&self, page: &mut Page);

    /// The warnings, which belong on standard error.
    fn warnings(&self) -> &[Warning];
}

/// The text of a result, without its warnings.
pub fn render(result: &impl Terminal, style: Style) -> String {
    let mut page = Page::new(style);
    result.write(&mut page);
    page.finish()
}

/// The text of some warnings, each under its code.
pub fn render_warnings(warnings: &[Warning], style: Style) -> String {
    let mut page = Page::new(style);
    for Warning { code, message } in warnings {
        page.note(Tone::Doubtful, &format!("warning ({code}):"), message);
    }
    page.finish()
}
