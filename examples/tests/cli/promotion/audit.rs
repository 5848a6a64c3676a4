//! What an audit notices, and what a damaged ledger does to routes.

use serde_json::{Value, json};
use sqlx::{Connection, SqliteConnection, sqlite::SqliteConnectOptions};

use super::{Team, approve, refusal, replica};
use crate::support::{Ran, warning_codes};

impl Team {
    /// A ledger of three records, which leaves `support` on `mock/small`.
    async fn with_history() -> Self {
        let team = Self::shared().await;
        team.promote("mock/small", "").exits(0);
        team.promote("mock/tiny", "").exits(0);
        team.approved("rollback support --reason slow");
        team
    }

    /// Runs SQL on the state. `LEDGER` is a condition that picks the ledger's rows.
    async fn tamper(&self, sql: &str) {
        let options = SqliteConnectOptions::new().filename(self.project.path(".valite/state.db"));
        let mut state = SqliteConnection::connect_with(&options).await.unwrap();
        let sql = sqlx::AssertSqlSafe(sql.replace("LEDGER", "kind = 'ledger'"));
        assert!(sqlx::raw_sql(sql).execute(&mut state).await.unwrap().rows_affected() > 0);
        state.close().await.unwrap();
    }

    fn signed(&self, digit: &str, arguments: &str) -> Ran {
        let mut command = self.project.command(&format!("{arguments} --approver dana --json"));
        command.env("VALITE_SIGNING_KEY", digit.repeat(64)).output().unwrap().into()
    }

    /// The records at which a broken audit finds fault.
    #[track_caller]
    fn faults(&self, flags: &str) -> Vec<Value> {
        let audit = self.project.run(&format!("audit --json {flags}")).exits(1).json();
        assert_eq!(audit["intact"], false);
        audit["problems"].as_array().unwrap().iter().map(|it| it["sequence"].clone()).collect()
    }
}

#[tokio::test]
async fn an_audit_says_why_a_model_is_live_and_what_it_cannot_see() {
    let team = Team::with_history().await;
    let audit = team.project.json("audit support");
    assert_eq!(json!([audit["intact"], audit["head"]]), json!([true, audit["records"][2]["hash"]]));
    assert_eq!(warning_codes(&audit), ["no_public_key", "no_expected_head"]);
    let why = audit["live"][0]["why"].as_str().unwrap();
    let evaluation = audit["records"][0]["evaluation"].as_str().unwrap();
    for part in ["dana promoted `mock/small`", evaluation, "dana rolled back `mock/tiny`", "(slow)"]
    {
        assert!(why.contains(part), "{why}");
    }
    assert_eq!(team.project.json("audit other")["records"], json!([]));
    assert!(team.project.run("audit suport").exits(2).stderr.contains("did you mean `support`"));
}

#[tokio::test]
async fn an_edited_removed_or_reordered_record_is_noticed() {
    let swap = "UPDATE valite_records SET version = -version WHERE LEDGER AND version < 3;
                UPDATE valite_records SET version = 3 + version WHERE LEDGER AND version < 0";
    for (sql, faults) in [
        (
            "UPDATE valite_records SET body = replace(body, 'dana', 'eve') WHERE LEDGER AND version = 3",
            &[3][..],
        ),
        ("UPDATE valite_records SET body = 'torn' WHERE LEDGER AND version = 2", &[2]),
        ("DELETE FROM valite_records WHERE LEDGER AND version = 1", &[1]),
        (swap, &[1, 2]),
    ] {
        let team = Team::with_history().await;
        team.tamper(sql).await;
        assert_eq!(team.faults(""), faults, "{sql}");
        assert_eq!(refusal(team.promote("cool", "")), "ledger_damaged");
        team.approved("rollback support");
    }
}

#[tokio::test]
async fn a_lost_end_shows_only_against_a_head_and_moves_no_running_gateway() {
    let team = Team::with_history().await;
    let gateway = replica(&team.project).await;
    let live = async || gateway.route("support", None).await.unwrap().target.model;
    assert_eq!(live().await, "mock/small");
    let audit = team.project.json("audit");
    let head =
        |index: usize| format!("--head {}", audit["records"][index]["hash"].as_str().unwrap());
    team.project.json(&format!("audit {}", head(2)));

    team.tamper("DELETE FROM valite_records WHERE LEDGER AND version = 3").await;
    team.project.json(&format!("audit {}", head(0)));
    assert_eq!(team.faults(&head(2)), [2]);
    assert_eq!(live().await, "mock/small");
    team.approved("rollback support");
    team.approved("rollback support");
    assert_eq!(live().await, "mock/big");
}

#[tokio::test]
async fn an_edit_moves_no_route_and_a_rollback_still_reaches_a_running_gateway() {
    let team = Team::shared().await;
    team.promote("mock/small", "").exits(0);
    let gateway = replica(&team.project).await;
    let live = async || gateway.route("support", None).await.unwrap().target.model;
    assert_eq!(live().await, "mock/small");
    team.tamper("UPDATE valite_records SET body = replace(body, 'small', 'broken') WHERE LEDGER")
        .await;
    assert_eq!(live().await, "mock/small");
    assert_eq!(team.models(), ["mock/big"; 3]);
    assert_eq!(warning_codes(&team.approved("rollback support")), ["ledger_damaged"]);
    assert_eq!(live().await, "mock/big");
}

#[tokio::test]
async fn a_public_key_shows_records_that_its_owner_did_not_sign() {
    let team = Team::shared().await;
    let promote =
        format!("promote support --evaluation {}", team.evaluate("support", "mock/small"));
    assert!(!team.signed("z", &promote).exits(2).stderr.contains("zzzz"));
    approve(&team.project, &promote).exits(0);
    let record = team.signed("1", "rollback support").exits(0).json();
    let key = format!("--public-key {}", record["signature"]["key"].as_str().unwrap());
    team.project.json(&format!("audit {key} --signed-from 2"));
    let foreign = team.signed("2", &promote).exits(0).json();
    assert_eq!(team.faults(&key), [1, 3]);

    let [theirs, ours] = [&foreign, &record].map(|it| it["signature"]["key"].as_str().unwrap());
    team.tamper(&format!(
        "UPDATE valite_records SET body = replace(body, '{theirs}', '{ours}') WHERE LEDGER"
    ))
    .await;
    assert_eq!(team.faults(&format!("{key} --signed-from 2")), [3]);
}
