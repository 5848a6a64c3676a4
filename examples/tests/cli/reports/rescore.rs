//! `valite rescore`, and comparing its result with the original.

use std::fs;

use serde_json::json;
use wiremock::ResponseTemplate;

use super::id;
use crate::{
    replay::{calls, findings, number, project, settings},
    support::{Server, question, says, warning_codes},
};

#[tokio::test]
async fn a_new_price_changes_the_saving_and_calls_nobody() {
    let server = Server::answering(|_, _| "yes".into()).await;
    let project = project(&server, "", calls("a", 200));
    let first = project.json("replay");
    let sent = server.requests().await.len();

    let same = project.json(&format!("rescore {}", id(&first)));
    assert_eq!(findings(&same), findings(&first));

    let config = fs::read_to_string(project.path("valite.toml")).unwrap();
    let config = config.replace("input = 1, output = 3 ", "input = 5, output = 15 ");
    project.write("valite.toml", config.replace("retries", "api_key_env = \"UNSET_KEY\"\nretries"));
    let dearer = project.json(&format!("rescore {}", id(&same)));
    assert_eq!(
        (&first["plan"]["saving_usd"], &dearer["plan"]["saving_usd"]),
        (&json!("0.234"), &json!("0.13"))
    );
    assert_eq!((&dearer["spent_usd"], &dearer["rescored_from"]), (&json!("0"), &same["run"]));
    assert_eq!(server.requests().await.len(), sent);

    let again = project.json(&format!("rescore {}", id(&first)));
    let runs = project.json("runs");
    let listed: Vec<_> = runs["runs"].as_array().unwrap().iter().map(id).collect();
    assert_eq!(listed, [&first, &same, &dearer, &again].map(id));
}

#[tokio::test]
async fn a_new_grader_regrades_the_frozen_sample_however_the_logs_have_grown() {
    let server = Server::answering(|_, _| "Yes.".into()).await;
    let project = project(&server, "", calls("a", 200));
    project.configure(&settings(&server, "").replace("agrees", "regex:(?i)yes"));
    let first = project.json("replay");
    let sent = server.requests().await.len();

    project.write_lines("calls.jsonl", calls("a", 2000));
    project.configure(&settings(&server, "").replace("agrees", "regex:^yes$"));
    let second = project.json(&format!("rescore {}", id(&first)));
    assert_eq!(second["results"][0]["verdict"], "screened_out");
    assert_eq!(server.requests().await.len(), sent);

    let compare = format!("compare {} {}", id(&first), id(&second));
    let comparison = project.json(&compare);
    let worse = &second["results"][0]["items"];
    assert_eq!(comparison["items"], json!({"better": 0, "worse": worse, "same": 0}));
    assert_eq!(comparison["results"][0]["before"]["verdict"], "screened_in");
    let shown = project.run(&compare).exits(0).stdout;
    // How many calls were under way at the verdict differs from run to run.
    let steady = shown.split_inclusive('\n').filter(|line| !line.starts_with("Cost of this run"));
    let shown: String = steady.collect();
    insta::assert_snapshot!(
        shown.replace(id(&first), "FIRST-RUN-ID").replace(id(&second), "LATER-RUN-ID")
    );
}

#[tokio::test]
async fn where_the_journal_runs_out_the_result_is_inconclusive_and_says_so() {
    let server = Server::answering(|_, _| "yes".into()).await;
    let project = project(&server, "", calls("a", 400));
    let first = project.json("replay");
    let sent = server.requests().await.len();

    let control = "control = true\nincumbent = \"mock/big\"";
    for (more, known) in
        [("margin = 0.03", 59..=sent), ("early_stop = false", 59..=sent), (control, 0..=0)]
    {
        project.configure(&settings(&server, more));
        let second = project.json(&format!("rescore {}", id(&first)));
        let result = &second["results"][0];
        let items = usize::try_from(result["items"].as_u64().unwrap()).unwrap();
        assert!(known.contains(&items), "{more}: {items}");
        assert_eq!(result["verdict"], "inconclusive", "{more}");
        assert_eq!(
            result["reason"],
            format!("the journalled answers ran out after {items} conversations")
        );
        assert_eq!((&second["complete"], &second["plan"]["routes"]), (&json!(true), &json!({})));
    }
    assert_eq!(server.requests().await.len(), sent);
}

#[tokio::test]
async fn an_answer_that_never_came_stays_unanswered_and_is_not_asked_for() {
    let respond = |body: &_| match number(question(body)) % 10 {
        0 => ResponseTemplate::new(500),
        _ => says("yes"),
    };
    let server = Server::start(respond).await;
    let project = project(&server, "early_stop = false", calls("a", 80));
    let first = project.json("replay");
    let sent = server.requests().await.len();
    let second = project.json(&format!("rescore {}", id(&first)));
    assert_eq!(second["results"][0]["unanswered"], 8);
    assert_eq!(findings(&second), findings(&first));

    project.write_lines("calls.jsonl", calls("a", 60));
    let third = project.json(&format!("rescore {}", id(&first)));
    assert!(warning_codes(&third).contains(&"sample_incomplete"));
    assert_eq!(server.requests().await.len(), sent);
}
