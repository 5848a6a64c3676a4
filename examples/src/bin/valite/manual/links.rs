use std::path::Path;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::{Page, assert_none, page::root, pages};

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Page) -> Vec<String> {
    let (mut anchors, mut words) = (Vec::new(), String::new());
    for event in page.events() {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::End(TagEnd::Heading(_)) => {
                words.retain(|it| it.is_alphanumeric() || "-_ ".contains(it));
                anchors.push(words.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

fn resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').map_or((link, None), |(file, it)| (file, Some(it)));
    let here = Path::new(&page.name);
    let target = if file.is_empty() { here.to_owned() } else { here.parent().unwrap().join(file) };
    let has = |anchor| anchors(&Page::read(target.to_str().unwrap())).iter().any(|it| it == anchor);
    root().join(&target).exists() && anchor.is_none_or(has)
}

#[test]
fn every_relative_link_leads_to_its_file_and_heading() {
    let mut faults = Vec::new();
    for page in pages() {
        for event in page.events() {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.contains("://")
                && !resolves(&page, &dest_url)
            {
                faults.push(format!("{}: {dest_url} leads nowhere", page.name));
            }
        }
    }
    assert_none(faults);
}
