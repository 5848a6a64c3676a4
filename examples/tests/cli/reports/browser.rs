//! The page, in a real browser.

use serde_json::json;

use super::{Hostile, MARKUP, chromium::Chromium};
use crate::{
    replay::{calls, project},
    support::Server,
};

#[tokio::test]
#[ignore = "needs chromium on PATH"]
async fn the_page_shows_hostile_text_as_text_and_works_by_keyboard() {
    let hostile = Hostile::replay(36).await;
    hostile.report("--out report.html");
    let mut page = Chromium::open(&hostile.project.path("report.html"));

    assert_eq!(page.texts("#status"), ["Items 1 to 10 of 36"]);
    assert_eq!(page.texts("article .badge"), ["loss"; 10]);
    assert_eq!(page.texts("td")[0], MARKUP);
    let answer = &page.texts("article pre")[1];
    assert!(
        answer.starts_with("=2+2 </script><script>window.ran=1</script><img src=x"),
        "{answer}"
    );
    assert!(answer.ends_with(r"\u{202e}\u{ffff}]]> 猫 🙂"), "{answer}");
    assert_eq!(page.texts("#quality .interval, #cost .point, #latency path").len(), 4);

    page.press("njj");
    assert_eq!(page.texts("#status"), ["Items 11 to 20 of 36"]);
    assert_eq!(page.texts("article:nth-child(3):focus .badge"), ["tie"]);
    assert_eq!(page.texts("article:focus :is(del, ins)"), ["today", "tomorrow"]);
    let votes = page.texts("article:focus .votes dd");
    assert_eq!(votes, [format!("opinion {MARKUP}"), format!("opinion {MARKUP}")]);
    page.press("kkk");
    assert_eq!(page.texts("article:last-child:focus .badge"), ["loss"]);

    page.press("/\" 35\r");
    assert_eq!(page.texts("#status"), ["Items 1 to 1 of 1 that match, among 36"]);
    assert_eq!(page.texts("article:focus .prompt dd"), [format!("question {MARKUP} 35")]);
    page.evaluate("document.querySelector('.failures button').focus()");
    page.press("\r");
    assert_eq!(page.texts("#status"), ["Items 1 to 10 of 12 that match, among 36"]);

    let phone = json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": false});
    page.call("Emulation.setDeviceMetricsOverride", phone);
    assert_eq!(page.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
    page.call("Emulation.setEmulatedMedia", json!({"media": "print"}));
    let visible = "['#filter', 'article'].map(it => document.querySelector(it).checkVisibility())";
    assert_eq!(page.evaluate(visible), json!([false, true]));

    assert_eq!(page.evaluate("[typeof ran, document.images.length]"), json!(["undefined", 0]));
    assert_eq!(page.events("Network.requestWillBeSent").len(), 1, "only the page itself");
    for complaint in ["Log.entryAdded", "Runtime.exceptionThrown"] {
        assert_eq!(json!(page.events(complaint)), json!([]));
    }
}

#[tokio::test]
#[ignore = "needs chromium on PATH"]
async fn a_long_name_pushes_no_figure_out_of_sight() {
    let server = Server::answering(|_, _| "yes".into()).await;
    let project = project(&server, "", calls(&"long_name.".repeat(12), 5));
    project.json("replay");
    project.json("report --out report.html");
    let mut page = Chromium::open(&project.path("report.html"));
    let desktop = json!({"width": 1280, "height": 800, "deviceScaleFactor": 1, "mobile": false});
    page.call("Emulation.setDeviceMetricsOverride", desktop);
    let cut = "[...document.querySelectorAll('.table')].map(it => it.scrollWidth > it.clientWidth)";
    assert_eq!(page.evaluate(cut), json!([false, false, false]));
}

#[tokio::test]
#[ignore = "needs chromium on PATH"]
async fn the_policy_stops_a_script_that_escaping_missed() {
    let hostile = Hostile::replay(3).await;
    let breach = "<main><script>window.ran=1</script><svg onload='window.ran=2'></svg>";
    hostile.project.write("report.html", hostile.report("--format html").replace("<main>", breach));
    let mut page = Chromium::open(&hostile.project.path("report.html"));
    assert_eq!(page.evaluate("[typeof ran, document.scripts.length]"), json!(["undefined", 3]));
    assert_eq!(page.texts("#status"), ["Items 1 to 3 of 3"]);
}
