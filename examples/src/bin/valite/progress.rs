use indicatif::{ProgressBar, ProgressStyle};
use valite_core::engine::Progress;

const LAYOUT: &str = "{bar:30} {pos} of at most {len} items, {msg} spent, {eta} left at most";

/// A progress bar on standard error, which draws only on a terminal.
#[derive(Clone, Debug)]
pub(crate) struct Bar(ProgressBar);

impl Default for Bar {
    fn default() -> Self {
        let style = ProgressStyle::with_template(LAYOUT).unwrap_or(ProgressStyle::default_bar());
        Self(ProgressBar::no_length().with_style(style))
    }
}

impl Bar {
    pub(crate) fn show(&self, progress: &Progress) {
        if !self.0.is_hidden() {
            self.0.set_length(progress.total);
            self.0.set_position(progress.done);
            self.0.set_message(progress.spent.to_string());
        }
    }

    pub(crate) fn clear(&self) {
        self.0.finish_and_clear();
    }
}
