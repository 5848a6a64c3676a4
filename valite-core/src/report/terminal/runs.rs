use super::{Page, Row, Terminal, Tone};
use crate::{
    Warning,
    report::{
        Compared, Comparison, ItemChanges, ListedRun, Runs,
        figures::{count, or_unknown},
    },
};

impl Terminal for Runs {
    fn write(&self, page: &mut Page) {
        if self.runs.is_empty() {
            return page.text("The state holds no run. Start with `valite replay`.");
        }
        let row = |it: &ListedRun| {
            let origin = it.rescored_from.as_ref().map(|run| format!(" (rescored from {run})"));
            Row::new([
                it.run.clone(),
                it.kind.to_string(),
                it.time.strftime("%Y-%m-%d %H:%M").to_string(),
                or_unknown(it.spent_usd),
                format!("{}{}", it.summary, origin.unwrap_or_default()),
            ])
        };
        page.table(&[">run", ">kind", ">UTC", ">cost", "result"], self.runs.iter().map(row));
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl Terminal for Comparison {
    fn write(&self, page: &mut Page) {
        let changed = self.results.iter().filter(|result| result.changed).count();
        let verdicts = count(self.results.len() as u64, "verdict");
        page.headline(Tone::Neutral, &format!("{changed} of {verdicts} changed."));
        for (when, run) in [("Before", &self.before), ("After", &self.after)] {
            page.indented(&format!("{when}, {} {}: {}.", run.kind, run.run, run.summary));
        }
        let ItemChanges { better, worse, same } = self.items;
        if better + worse + same > 0 {
            page.text(&format!(
                "Of {} that both scored, {better} got better and {worse} got worse.",
                count(better + worse + same, "call")
            ));
        }
        if !self.differences.is_empty() {
            let rows = self.differences.iter().map(|it| {
                let [before, after] = [&it.before, &it.after].map(|it| or_unknown(it.as_ref()));
                Row::new([it.name.to_owned(), before, after])
            });
            page.table(&["what differs", "before", "after"], rows);
        }
        for Compared { group, name, changed, before, after } in &self.results {
            let [was, is] = [before, after]
                .map(|side| side.as_ref().map_or("not in this run", |check| &check.summary));
            let tone =
                after.as_ref().filter(|_| *changed).map_or(Tone::Neutral, |check| check.tone);
            let text = if was == is {
                format!("both    {is}")
            } else {
                format!("before  {was}\nafter   {is}")
            };
            page.note(
                tone,
                &format!("{group}, {name}{}", if *changed { " (changed)" } else { "" }),
                &text,
            );
        }
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
