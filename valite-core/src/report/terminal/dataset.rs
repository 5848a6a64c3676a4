use super::{Page, Row, Terminal, Tone};
use crate::{
    Warning,
    dataset::{Built, Class, Coverage, Datasets, Manifest, Reason},
    report::figures::count,
};

impl Terminal for Built {
    fn write(&self, page: &mut Page) {
        let manifest = &self.manifest;
        let (reference, items) = (manifest.reference(), count(manifest.items.total(), "item"));
        let news = if self.new { "is built" } else { "is unchanged" };
        page.headline(Tone::Good, &format!("{reference} {news}, with {items}."));
        let sampled = manifest.reasons.iter().filter(|(reason, _)| **reason != Reason::Written);
        let sampled = tally(sampled.map(|(reason, items)| (reason.as_str(), items)));
        let row = |class: Class| {
            let taken = if class == Class::Production { &sampled } else { "written" };
            Row::new([class.to_string(), manifest.items.of(class).to_string(), taken.to_owned()])
        };
        let classes = Class::ALL.into_iter().filter(|&class| manifest.items.of(class) > 0);
        page.table(&["class", ">items", "taken as"], classes.map(row));
        page.text(&format!("Covers: {}.", coverage(&manifest.tenant_scope)));
        if manifest.synthetic > 0 {
            page.text(&format!("Synthetic: {}.", count(manifest.synthetic, "item")));
        }
        if !self.blocked.is_empty() {
            let blocked = self.blocked.iter().map(|(reason, calls)| (reason.as_str(), calls));
            page.text(&format!("Held back: {}.", tally(blocked)));
        }
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl Terminal for Datasets {
    fn write(&self, page: &mut Page) {
        if self.datasets.is_empty() {
            return page.text("There are no datasets. `valite dataset build` makes one.");
        }
        let row = |manifest: &Manifest| {
            let built = manifest.provenance.built.strftime("%Y-%m-%d").to_string();
            let items = Class::ALL.map(|class| manifest.items.of(class).to_string());
            let covers = coverage(&manifest.tenant_scope);
            Row::new([manifest.reference(), built].into_iter().chain(items).chain([covers]))
        };
        page.table(
            &["dataset", "built", ">golden", ">production", ">adversarial", "covers"],
            self.datasets.iter().map(row),
        );
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

fn tally<'a>(counts: impl Iterator<Item = (&'a str, &'a u64)>) -> String {
    counts.map(|(what, count)| format!("{count} {what}")).collect::<Vec<_>>().join(", ")
}

fn coverage(coverage: &Coverage) -> String {
    const MOST_NAMED: usize = 5;
    match coverage.tenants.len() {
        _ if coverage.shared => "every tenant".to_owned(),
        0 => "no tenant".to_owned(),
        1..=MOST_NAMED => coverage.tenants.iter().cloned().collect::<Vec<_>>().join(", "),
        tenants => count(tenants as u64, "tenant"),
    }
}
