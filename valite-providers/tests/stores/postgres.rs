//! `VALITE_TEST_POSTGRES` is an admin URL, such as `.ci/postgres` prints.

use std::{
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use futures_util::future::join_all;
use reqwest::Url;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};
use valite_core::store::{
    Collections, Document, Entry, Journal, Owner, Record, Records, StoreError, conformance,
};
use valite_providers::store::SqlStore;

use crate::{KEPT, SECRET, cents, entry, formats, holds, open, plant, purge_planted, sendable};

/// The URL of a new, empty database. Its order of text is not that of bytes, as on most servers.
pub(crate) async fn database() -> Url {
    let mut url = Url::parse(&std::env::var("VALITE_TEST_POSTGRES").unwrap()).unwrap();
    let name = format!("valite_test_{:x}", getrandom::u64().unwrap());
    let sql =
        format!("CREATE DATABASE {name} TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'");
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connect(&url).await).await.unwrap();
    url.set_path(&name);
    url
}

pub(crate) async fn connect(url: &Url) -> PgConnection {
    PgConnection::connect(url.as_str()).await.unwrap()
}

pub(crate) async fn store(url: &Url) -> SqlStore {
    SqlStore::open(url.as_str()).await.unwrap()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn conforms() {
    conformance::check(&store(&database().await).await).await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn stores_that_start_together_all_write() {
    let url = database().await;
    join_all((0..6).map(|number| {
        let url = &url;
        async move { store(url).await.record(&[entry(number)]).await.unwrap() }
    }))
    .await;
    assert_eq!(store(&url).await.spent("run").await.unwrap(), cents(6));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_newer_format_or_a_wrong_password_is_refused_without_the_password() {
    let mut url = database().await;
    let shown = format!("{:?}", store(&url).await);
    let newer = sqlx::raw_sql("INSERT INTO valite_formats VALUES (99)");
    newer.execute(&mut connect(&url).await).await.unwrap();
    let error = SqlStore::open(url.as_str()).await.unwrap_err();
    assert!(matches!(&error, StoreError::Unreadable(it) if it.contains("format 99")), "{error}");
    assert!(!format!("{shown} {error}").contains(url.password().unwrap()));

    url.set_password(Some("hunter2")).unwrap();
    let error = SqlStore::open(url.as_str()).await.unwrap_err().to_string();
    assert!(error.contains("authentication failed") && !error.contains("hunter2"), "{error}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_state_folder_is_copied_once_and_can_grow() {
    let folder = formats::format_1();
    let (source, target) = (open(folder.path()).await, store(&database().await).await);
    let many: Vec<_> = (10..2500).map(entry).map(|it| Entry { run: "many".into(), ..it }).collect();
    source.record(&many).await.unwrap();
    sendable(source.copy_to(&target)).await.unwrap();
    formats::assert_holds_the_fixture(&target).await;
    assert_eq!(target.spent("many").await.unwrap(), cents(2490));

    let error = source.copy_to(&target).await.unwrap_err().to_string();
    assert!(error.contains("already holds a state"), "{error}");
    assert!(target.copy_to(&source).await.is_err());

    let document = Document { key: entry(0).key, owner: Owner::default(), body: None };
    let record = Record { kind: "run".into(), name: "r".into(), version: 1, body: "{}".into() };
    target.record(&[entry(3)]).await.unwrap();
    target.append(&record).await.unwrap();
    target.extend("items", std::slice::from_ref(&document)).await.unwrap();
    assert_eq!(target.page("items", 3, 9).await.unwrap(), [(4, document)]);
}

async fn files_hold(url: &Url, text: &str) -> bool {
    let mut connection = connect(url).await;
    sqlx::raw_sql("CHECKPOINT").execute(&mut connection).await.unwrap();
    let sql = "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class
               WHERE relkind IN ('r', 't', 'i') AND oid >= 16384";
    let files: Vec<Vec<u8>> = sqlx::query_scalar(sql).fetch_all(&mut connection).await.unwrap();
    files.iter().any(|bytes| holds(bytes, text))
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn purge_leaves_no_byte_in_the_files_of_the_tables() {
    let url = database().await;
    let store = store(&url).await;
    plant(&store).await;
    assert!(files_hold(&url, SECRET).await);
    purge_planted(&store).await;
    assert!(!files_hold(&url, SECRET).await && files_hold(&url, KEPT).await);
}

/// Passes bytes on, but while `armed` hangs up in place of the confirmation of a commit.
async fn relay(mut client: TcpStream, mut server: TcpStream, armed: &AtomicBool) -> Option<()> {
    let (mut up, mut down) = (vec![0; 1 << 14], vec![0; 1 << 14]);
    loop {
        tokio::select! {
            size = client.read(&mut up) => {
                server.write_all(&up[..size.ok().filter(|size| *size > 0)?]).await.ok()?;
            }
            size = server.read(&mut down) => {
                let bytes = &down[..size.ok().filter(|size| *size > 0)?];
                if holds(bytes, "COMMIT") && armed.swap(false, SeqCst) {
                    return None;
                }
                client.write_all(bytes).await.ok()?;
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_commit_whose_confirmation_is_lost_counts_once() {
    let mut url = database().await;
    let server = url.socket_addrs(|| Some(5432)).unwrap()[0];
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    url.set_host(Some("127.0.0.1")).unwrap();
    url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
    url.set_query(Some("sslmode=disable"));
    let armed = Arc::new(AtomicBool::new(false));
    let shared = Arc::clone(&armed);
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (server, armed) = (TcpStream::connect(server).await.unwrap(), Arc::clone(&shared));
            tokio::spawn(async move { relay(client, server, &armed).await });
        }
    });

    let store = store(&url).await;
    armed.store(true, SeqCst);
    store.record(&[entry(0)]).await.unwrap();
    assert!(!armed.swap(true, SeqCst));
    let record = Record { kind: "run".into(), name: "r".into(), version: 1, body: "{}".into() };
    assert_eq!(store.append(&record).await, Ok(()), "a writer does not conflict with itself");
    assert!(!armed.load(SeqCst));
    assert_eq!(store.spent("run").await.unwrap(), cents(1));
}

/// A server for one test alone.
struct Server(String);

fn script(arguments: &[&str]) -> String {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci/postgres");
    let output = Command::new(path).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

impl Drop for Server {
    fn drop(&mut self) {
        script(&["stop", &self.0]);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_crash_of_the_server_loses_and_repeats_nothing() {
    let server = Server(script(&[]));
    let store = SqlStore::open(&server.0).await.unwrap();
    let url = server.0.clone();
    let restart = std::thread::spawn(move || script(&["restart", &url]));
    let mut written = 0;
    while !restart.is_finished() {
        store.record(&[entry(written)]).await.unwrap();
        written += 1;
        assert_eq!(store.spent("run").await.unwrap(), cents(written));
    }
    restart.join().unwrap();
    assert_eq!(store.spent("run").await.unwrap(), cents(written));
}
