use std::fs;

use tempfile::tempdir;
use valite_core::{
    Store,
    store::{Collections, Document, Journal, Owner, StoreError, conformance},
};
use valite_providers::store::SqlStore;

use crate::{KEPT, SECRET, cents, entry, folder_holds, open, plant, purge_planted};

#[tokio::test]
async fn conforms() {
    let folder = tempdir().unwrap();
    conformance::check(&open(folder.path()).await).await.unwrap();
}

#[tokio::test]
#[cfg(unix)]
async fn a_new_folder_is_private_and_ignored_by_git() {
    use std::os::unix::fs::PermissionsExt;

    let parent = tempdir().unwrap();
    let folder = parent.path().join("a b?c#%20é/state");
    let store = open(&folder).await;
    store.record(&[entry(0)]).await.unwrap();
    assert_eq!(fs::read_to_string(folder.join(".gitignore")).unwrap(), "*\n");
    for name in ["", "state.db", "state.db-wal"] {
        assert_eq!(
            fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o077,
            0,
            "{name}"
        );
    }
    open(parent.path()).await;
    assert!(!parent.path().join(".gitignore").exists(), "a user's own folder is not hidden");
}

#[tokio::test]
async fn purge_leaves_no_byte_even_while_another_store_is_open() {
    let folder = tempdir().unwrap();
    let (store, other) = (open(folder.path()).await, open(folder.path()).await);
    plant(&other).await;
    assert!(folder_holds(folder.path(), SECRET));
    purge_planted(&store).await;
    assert!(!folder_holds(folder.path(), SECRET) && folder_holds(folder.path(), KEPT));
    assert_eq!(other.spent("run").await.unwrap(), cents(300));
}

#[tokio::test]
async fn purge_clears_replaced_text_that_no_row_holds() {
    let folder = tempdir().unwrap();
    let store = open(folder.path()).await;
    let body = Some(SECRET.repeat(5000));
    let document = Document { key: entry(0).key, owner: Owner::default(), body };
    store.extend("items", &[document]).await.unwrap();
    store.replace("items", &[]).await.unwrap();
    store.close().await;
    assert!(folder_holds(folder.path(), SECRET));
    let store = open(folder.path()).await;
    store.purge(&[]).await.unwrap();
    assert!(!folder_holds(folder.path(), SECRET));
}

#[tokio::test]
async fn a_dropped_write_is_whole_or_absent_and_holds_no_lock() {
    let folder = tempdir().unwrap();
    let (store, other) = (open(folder.path()).await, open(folder.path()).await);
    let batch: Vec<_> = (0..1000).map(entry).collect();
    for polls in 1..14 {
        let mut write = store.record(&batch);
        for _ in 0..polls {
            if futures_util::poll!(&mut write).is_ready() {
                break;
            }
            tokio::time::sleep(std::time::Duration::from_millis(2)).await;
        }
        drop(write);
        other.record(&batch).await.unwrap();
        let dollars = store.spent("run").await.unwrap().dollars();
        assert!((dollars % cents(1000).dollars()).is_zero(), "{dollars}");
    }
}

#[tokio::test]
async fn a_file_that_is_no_database_is_refused_and_kept() {
    let folder = tempdir().unwrap();
    let (file, text) = (folder.path().join("state.db"), "my notes\n".repeat(99));
    fs::write(&file, &text).unwrap();
    let error = SqlStore::open(folder.path().to_str().unwrap()).await.unwrap_err();
    assert!(matches!(&error, StoreError::Unreadable(it) if it.contains("state.db")), "{error}");
    let error = SqlStore::open(file.to_str().unwrap()).await.unwrap_err();
    assert!(error.to_string().contains("is not a usable folder"), "{error}");
    assert_eq!(fs::read_to_string(file).unwrap(), text);
}

#[tokio::test]
async fn a_bad_address_is_refused_without_its_password() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for state in [
        String::new(),
        format!("postgres://me:hunter2@{closed}/db"),
        format!("postgres://{closed}/db?password=hunter2"),
        format!("postgres://me:hunter2@{closed}/db?sslmode=hunter2"),
        format!("postgres://me:x/hunter2@{closed}/db"),
        format!("postgres://{closed}/hunter2@{closed}/db"),
        format!("postgres:/me:hunter2@{closed}/db"),
        format!("mysql://me:hunter2@{closed}/db"),
        "host=127.0.0.1 password=hunter2".into(),
    ] {
        let error = SqlStore::open(&state).await.unwrap_err();
        assert!(!format!("{error:?}").contains("hunter2"), "{error}");
    }
}
