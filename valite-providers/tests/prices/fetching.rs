use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    time::Duration,
};

use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use tempfile::TempDir;
use valite_core::{Money, Pricing, Warning};
use valite_providers::prices::Prices;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers::any};

use crate::{ask, config, entry, usd};

struct Site {
    server: MockServer,
    cache: TempDir,
}

impl Site {
    async fn serving(response: ResponseTemplate) -> Self {
        let site = Self { server: MockServer::start().await, cache: TempDir::new().unwrap() };
        site.serve(response).await;
        site
    }

    async fn serve(&self, response: ResponseTemplate) {
        self.server.reset().await;
        Mock::given(any()).respond_with(response).mount(&self.server).await;
    }

    async fn requests(&self) -> usize {
        self.server.received_requests().await.unwrap().len()
    }

    /// The model's input rate, and the warnings.
    async fn load(&self) -> (Option<Money>, Vec<Warning>) {
        let url = format!("http://me:hunter2@{}/p.json?token=hunter2", self.server.address());
        let config = config(&format!("catalogs = ['{url}']"));
        let prices = Prices::load(&config, Path::new(""), Some(self.cache.path())).await.unwrap();
        assert!(!format!("{prices:?}").contains("hunter2"));
        (prices.price(&ask("", "m")).map(|price| price.rates.input), prices.warnings())
    }

    fn files(&self) -> impl Iterator<Item = File> {
        let entries = fs::read_dir(self.cache.path()).unwrap();
        entries.map(|entry| File::options().write(true).open(entry.unwrap().path()).unwrap())
    }

    fn let_pass(&self, time: Duration) {
        for file in self.files() {
            file.set_modified(file.metadata().unwrap().modified().unwrap() - time).unwrap();
        }
    }
}

fn priced(dollars: f64) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(json!({ "m": entry("openai", dollars) }))
}

#[tokio::test]
async fn a_download_is_kept_for_six_hours() {
    let site = Site::serving(priced(1.0)).await;
    assert_eq!(site.load().await, (Some(usd("1")), vec![]));
    site.serve(priced(2.0)).await;
    site.let_pass(Duration::from_mins(350));
    assert_eq!((site.load().await.0, site.requests().await), (Some(usd("1")), 0));
    site.let_pass(Duration::from_mins(11));
    assert_eq!(site.load().await, (Some(usd("2")), vec![]));
}

#[tokio::test]
async fn a_bad_download_leaves_the_stale_copy_and_tells_its_age() {
    let ok = || ResponseTemplate::new(200);
    for bad in [
        ResponseTemplate::new(503),
        ok().set_body_string("<html>Sign in to the network</html>"),
        ok().set_body_string(r#"{"m": {"input_cost_per_token": 1"#),
        ok().set_body_json(json!({ "error": { "message": "slow down" } })),
        ok().set_body_json(json!({ "data": [] })),
    ] {
        let site = Site::serving(priced(1.0)).await;
        site.load().await;
        site.serve(bad).await;
        for (hours, age) in [(7, "7 hours old"), (72, "3 days old")] {
            site.let_pass(Duration::from_hours(hours));
            let (rate, warnings) = site.load().await;
            assert_eq!((rate, warnings[0].code.as_str()), (Some(usd("1")), "prices_stale"));
            assert!(warnings[0].message.contains(age), "{warnings:?}");
        }
    }
}

#[tokio::test]
async fn a_failure_is_remembered_for_some_minutes() {
    let site = Site::serving(ResponseTemplate::new(404)).await;
    let first = site.load().await;
    assert_eq!((first.0, first.1[0].code.as_str()), (None, "prices_missing"));
    assert!(first.1[0].message.contains("404") && first.1[0].message.contains("no cached copy"));
    site.serve(priced(1.0)).await;
    assert_eq!((site.load().await, site.requests().await), (first, 0));
    site.let_pass(Duration::from_mins(11));
    assert_eq!(site.load().await, (Some(usd("1")), vec![]));
}

#[tokio::test]
async fn a_cut_off_cache_is_fetched_again() {
    let site = Site::serving(priced(1.0)).await;
    site.load().await;
    site.files().for_each(|file| file.set_len(40).unwrap());
    assert_eq!((site.load().await.0, site.requests().await), (Some(usd("1")), 2));
}

#[tokio::test]
async fn a_compressed_reply_is_read() {
    let mut body = GzEncoder::new(Vec::new(), Compression::fast());
    write!(body, "{}", json!({ "m": entry("openai", 1.0) })).unwrap();
    let reply = ResponseTemplate::new(200).insert_header("content-encoding", "gzip");
    let site = Site::serving(reply.set_body_bytes(body.finish().unwrap())).await;
    assert_eq!(site.load().await, (Some(usd("1")), vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_silent_server_is_given_up_on() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = config(&format!("catalogs = ['http://{}/']", silent.local_addr().unwrap()));
    let prices = Prices::load(&config, Path::new(""), None).await.unwrap();
    assert_eq!(prices.warnings()[0].code, "prices_missing");
}
