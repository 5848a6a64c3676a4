//! `valite report`, `runs`, `compare` and `rescore`.

mod browser;
mod chromium;
mod command;
mod formats;
mod kinds;
mod rescore;

use serde_json::{Value, json};

use crate::{
    replay::{number, settings},
    support::{Project, Server, capture},
};

const MARKUP: &str = r#"</td><b>x & "y""#;
/// It tries to act in a page, a pull request, a spreadsheet, a terminal and an XML parser.
const HOSTILE: &str = "=2+2 </script><script>window.ran=1</script><img src=x onerror=window.ran=1> \
    <!-- @everyone #1 [link](x) | ``` \u{7}\u{1b}[31m\u{9b}\u{202e}\u{ffff}]]> 猫 🙂";

/// A replay in which every third answer is hostile and loses, with a judge for the others.
struct Hostile {
    project: Project,
    server: Server,
    replay: Value,
}

impl Hostile {
    async fn replay(calls: usize) -> Self {
        let server = Server::answering(|model, question| match model {
            "big" => json!({"reason": format!("opinion {MARKUP}"), "verdict": "TIE"}).to_string(),
            _ if number(question).is_multiple_of(3) => HOSTILE.to_owned(),
            _ => "the parcel comes tomorrow".to_owned(),
        });
        let server = server.await;
        let project = Project::new(&Self::settings(&server, "consent = true"));
        let call = |n: usize| {
            let mut call =
                capture(MARKUP, &format!("question {MARKUP} {n}"), "the parcel comes today");
            call["id"] = format!("item{n}\u{7}\u{ffff}]]>").into();
            call["time"] = "2020-01-01T00:00:00Z".into();
            call["tenant"] = json!((n < 2).then_some("acme"));
            call
        };
        project.write_lines("calls.jsonl", (0..calls).map(call));
        let replay = project.json("replay");
        Self { project, server, replay }
    }

    fn settings(server: &Server, policy: &str) -> String {
        let more = format!("judge = \"mock/big\"\nearly_stop = false\n[tenants.acme]\n{policy}");
        settings(server, &more).replace("agrees", "regex:parcel")
    }

    fn report(&self, arguments: &str) -> String {
        self.project.run(&format!("report {arguments}")).exits(0).stdout
    }
}

fn id(result: &Value) -> &str {
    result["run"].as_str().unwrap()
}
