//! A fleet and its workers in one process, on a real server.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use async_trait::async_trait;
use futures_util::future::{BoxFuture, FutureExt, join, join_all};
use reqwest::Url;
use tokio::{
    sync::{Barrier, Semaphore},
    task::JoinHandle,
    time::sleep,
};
use valite_core::{
    Digest, Prompt, Provider, Reply, Store,
    engine::Interrupt,
    provider::{Executor, Fault, ModelInfo, Order, Prepared, ProviderError},
    store::{Backlog, Entry, Erasure, Journal, Owner},
};
use valite_providers::{
    queue::{Fleet, Queue, Worker},
    store::SqlStore,
};

use crate::{
    entry,
    postgres::{connect, database, store},
};

type Answer = Result<Reply, ProviderError>;

/// A model that echoes each request once `wait` is over, or fails as `wait` does.
struct Echo {
    info: ModelInfo,
    wait: Box<dyn Fn(usize) -> BoxFuture<'static, Option<Fault>> + Send + Sync>,
    seen: Mutex<Vec<String>>,
}

impl Echo {
    /// `wait` is told how many requests came before.
    fn after<F: Future<Output = Option<Fault>> + Send + 'static>(
        info: ModelInfo,
        wait: impl Fn(usize) -> F + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self { info, wait: Box::new(move |it| wait(it).boxed()), seen: Mutex::default() })
    }

    fn new(info: ModelInfo) -> Arc<Self> {
        Self::after(info, |_| async { None })
    }

    /// Answers one request for each permit that is added.
    fn held(info: ModelInfo) -> (Arc<Self>, Arc<Semaphore>) {
        let permits = Arc::new(Semaphore::new(0));
        let wanted = Arc::clone(&permits);
        let wait = move |_| {
            Arc::clone(&wanted).acquire_owned().map(|permit| {
                permit.unwrap().forget();
                None
            })
        };
        (Self::after(info, wait), permits)
    }

    fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }
}

#[async_trait]
impl Provider for Echo {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    async fn send(&self, request: &Prepared) -> Answer {
        let earlier = {
            let mut seen = self.seen.lock().unwrap();
            seen.push(request.body.clone());
            seen.len() - 1
        };
        match (self.wait)(earlier).await {
            Some(fault) => Err(ProviderError::new(fault, "no")),
            None => Ok(Reply::new(&*request.body)),
        }
    }
}

fn small(change: impl FnOnce(&mut ModelInfo)) -> ModelInfo {
    let mut info = ModelInfo::new("acme", "small");
    change(&mut info);
    info
}

struct Site {
    url: Url,
    store: SqlStore,
    queue: Queue,
    stop: Interrupt,
}

impl Site {
    async fn new() -> Self {
        let url = database().await;
        let store = store(&url).await;
        let queue = Queue::open(&store).await.unwrap();
        Self { url, store, queue, stop: Interrupt::default() }
    }

    fn hire(&self, model: &Arc<Echo>, region: Option<&str>) -> JoinHandle<u64> {
        let worker = Worker::new(&self.queue, [Arc::clone(model) as _], region).unwrap();
        tokio::spawn(worker.run(self.stop.clone()).map(Result::unwrap))
    }

    async fn fleet(&self) -> Fleet {
        Fleet::connect(&self.queue).await.unwrap()
    }

    async fn count(&self, rows: &str) -> i64 {
        let sql = sqlx::AssertSqlSafe(format!("SELECT count(*) FROM {rows}"));
        sqlx::query_scalar(sql).fetch_one(&mut connect(&self.url).await).await.unwrap()
    }
}

fn order(text: &str) -> Order {
    let owner = Owner { tenant: Some("acme".into()), time: None };
    let (key, call) = (Digest::of(text), Digest::of("call"));
    Order { key, call, run: "run".into(), owner, resident: text.starts_with("resident") }
}

/// Sends `text` to a model that is known here by its description alone.
async fn ask(fleet: &Fleet, model: &ModelInfo, text: &str) -> Answer {
    let request = Prepared::new(Arc::new(Prompt::default()), text.into());
    let unreachable = Echo::after(model.clone(), |_| async { Some(Fault::Unusable) });
    fleet.send(&*unreachable, &request, &order(text)).await
}

async fn ask_many(fleet: &Fleet, model: &ModelInfo, kind: &str, count: usize) {
    let texts: Vec<_> = (0..count).map(|number| format!("{kind} {number}")).collect();
    let answers = join_all(texts.iter().map(|text| ask(fleet, model, text))).await;
    let answers: Vec<_> = answers.into_iter().map(|it| it.unwrap().output.text).collect();
    assert_eq!(answers, texts);
}

async fn until(happened: impl AsyncFn() -> bool) {
    for _ in 0..3000 {
        if happened().await {
            return;
        }
        sleep(Duration::from_millis(20)).await;
    }
    panic!("it never happened");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_reply_leaves_the_queue_as_it_enters_the_journal() {
    let (site, model) = (Site::new().await, Echo::new(small(|_| ())));
    let worker = site.hire(&model, None);
    let reply = ask(&site.fleet().await, &model.info, "a\0b").await.unwrap();
    assert_eq!(reply.output.text, "a\0b");
    assert!(reply.latency_ms.is_some(), "the worker times the call");

    assert_eq!(site.count("valite_orders").await, 1);
    site.store.record(&[Entry { key: order("a\0b").key, ..entry(0) }]).await.unwrap();
    assert_eq!(site.count("valite_orders").await + site.count("valite_queue.jobs").await, 0);
    site.stop.trigger();
    assert_eq!(worker.await.unwrap(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_worker_serves_only_its_own_models_at_its_own_endpoints() {
    let (site, model) = (Site::new().await, Echo::new(small(|_| ())));
    site.hire(&model, None);
    let fleet = site.fleet().await;
    assert_eq!(fleet.ready(&*model), Ok(()));
    let refusal = |info| fleet.ready(&*Echo::new(info)).unwrap_err().to_string();
    assert!(refusal(ModelInfo::new("acme", "big")).contains("--model acme/big"));
    assert!(refusal(small(|it| it.endpoint = "elsewhere".into())).contains("same `base_url`"));
    assert!(refusal(small(|it| it.region = Some("eu".into()))).contains("`region`"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn resident_data_goes_only_to_workers_in_its_region() {
    let (site, info) = (Site::new().await, small(|it| it.region = Some("EU".into())));
    let (anywhere, tied) = (Echo::new(info.clone()), Echo::new(info.clone()));
    assert!(Worker::new(&site.queue, [Arc::clone(&tied) as _], Some("us")).is_err());
    site.hire(&anywhere, None);
    let error = ask(&site.fleet().await, &info, "resident").await.unwrap_err();
    assert!(error.fault == Fault::Exhausted && error.message.contains("--region EU"), "{error}");
    assert_eq!(site.count("valite_orders").await, 0, "an abandoned request is deleted");

    site.hire(&tied, Some("eu"));
    ask_many(&site.fleet().await, &info, "resident", 40).await;
    assert_eq!((anywhere.seen().len(), tied.seen().len()), (0, 40));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_work_in_flight_grows_as_workers_join() {
    let (site, six) = (Site::new().await, Arc::new(Barrier::new(6)));
    let model = Echo::after(small(|it| it.concurrency = 2), move |_| {
        let six = Arc::clone(&six);
        async move { six.wait().map(|_| None).await }
    });
    site.hire(&model, None);
    let fleet = site.fleet().await;
    assert_eq!(fleet.concurrency(&model.info), 2);
    site.hire(&model, None);
    site.hire(&model, None);
    until(async || fleet.concurrency(&model.info) == 6).await;
    ask_many(&fleet, &model.info, "call", 12).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn retries_and_the_rate_limit_are_shared_by_all_workers() {
    let site = Site::new().await;
    let down = Echo::after(small(|it| it.retries = 2), |_| async { Some(Fault::Outage) });
    let mut rationed = ModelInfo::new("other", "small");
    rationed.requests_per_minute = Some(1);
    let rationed = Echo::new(rationed);
    for model in [&down, &down, &rationed, &rationed] {
        site.hire(model, None);
    }
    let fleet = site.fleet().await;
    until(async || fleet.concurrency(&rationed.info) == 32).await;
    let (failing, waiting) =
        (ask(&fleet, &down.info, "a"), ask_many(&fleet, &rationed.info, "b", 4));
    let first_sent = until(async || !rationed.seen().is_empty());
    tokio::select! {
        (answer, ()) = join(failing, first_sent) => assert_eq!(answer.unwrap_err().fault, Fault::Outage),
        () = waiting => panic!("four requests went at one a minute"),
    }
    assert_eq!((down.seen().len(), rationed.seen().len()), (3, 1));
    assert_eq!(site.count("valite_orders WHERE state = 'failed'").await, 0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn what_a_dead_coordinator_ordered_is_not_paid_for_again() {
    let (site, (model, permits)) = (Site::new().await, Echo::held(small(|_| ())));
    site.hire(&model, None);
    let dying = site.fleet().await;
    tokio::select! {
        () = ask_many(&dying, &model.info, "call", 2) => panic!("nothing was answered"),
        () = until(async || model.seen().len() == 2) => drop(dying),
    }
    permits.add_permits(1);
    let fleet = site.fleet().await;
    let backlog = async |run| site.store.backlog(run).await.unwrap();
    until(async || backlog("run").await.answered.len() == 1).await;
    let Backlog { mut answered, under_way } = backlog("run").await;
    assert_eq!(under_way, 1);
    let found = answered.remove(0);
    assert_eq!(found.order, order(&found.answer.unwrap().output.text));
    assert_eq!(backlog("another run").await, Backlog::default());

    let release = sleep(Duration::from_millis(300)).map(|()| permits.add_permits(9));
    tokio::join!(ask_many(&fleet, &model.info, "call", 2), release);
    assert_eq!(model.seen().len(), 2);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_purge_reaches_requests_under_way_and_uncollected_replies() {
    let (site, (model, permits)) = (Site::new().await, Echo::held(small(|_| ())));
    let worker = site.hire(&model, None);
    let fleet = site.fleet().await;
    permits.add_permits(1);
    ask(&fleet, &model.info, "answered").await.unwrap();
    let purge = async {
        until(async || model.seen().len() == 2).await;
        assert_eq!(site.store.tenants().await.unwrap(), ["acme"]);
        site.store.purge(&[Erasure { tenant: "acme".into(), before: None }]).await.unwrap();
        permits.add_permits(1);
    };
    let (answer, ()) = tokio::join!(ask(&fleet, &model.info, "under way"), purge);
    assert!(answer.unwrap_err().message.contains("purge"));
    site.stop.trigger();
    assert_eq!(worker.await.unwrap(), 2);
    assert_eq!(site.count("valite_orders WHERE body IS NOT NULL").await, 0);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn broken_connections_lose_and_repeat_nothing() {
    let site = Site::new().await;
    let slow = |_| sleep(Duration::from_millis(20)).map(|()| None);
    let model = Echo::after(small(|it| it.concurrency = 4), slow);
    site.hire(&model, None);
    site.hire(&model, None);
    let (fleet, done) = (site.fleet().await, AtomicBool::new(false));
    let asking = ask_many(&fleet, &model.info, "call", 400).map(|()| done.store(true, SeqCst));
    let breaking = async {
        let sql =
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()
                   AND datname = current_database() AND backend_xid IS NOT NULL";
        let (mut admin, mut broken) = (connect(&site.url).await, 0);
        while broken < 20 && !done.load(SeqCst) {
            broken += sqlx::query(sql).execute(&mut admin).await.unwrap().rows_affected();
            sleep(Duration::from_millis(5)).await;
        }
        broken
    };
    let ((), broken) = tokio::join!(asking, breaking);
    assert!(broken > 0);
    assert_eq!(model.seen().len(), 400);
}
