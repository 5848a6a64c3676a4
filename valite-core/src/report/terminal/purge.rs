use super::{Page, Row, Terminal, Tone};
use crate::{
    Warning,
    privacy::Purge,
    report::figures::count,
    store::{Erasure, Purged},
};

impl Terminal for Purge {
    fn write(&self, page: &mut Page) {
        let answer = match self.erased {
            _ if self.erasures.is_empty() => "Nothing has passed retention.".to_owned(),
            None => "A purge would erase this. Nothing was erased.".to_owned(),
            Some(Purged { replies, documents }) => format!(
                "Erased {} and {}.",
                count(replies, "journalled answer"),
                count(documents, "stored item")
            ),
        };
        page.headline(Tone::Neutral, &answer);
        let row = |Erasure { tenant, before }: &Erasure| {
            let before = before.map(|time| time.strftime("captured before %Y-%m-%d %H:%M UTC"));
            Row::new([tenant.clone(), before.map_or("all".to_owned(), |it| it.to_string())])
        };
        if !self.erasures.is_empty() {
            page.table(&["tenant", "text"], self.erasures.iter().map(row));
        }
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
