//! A provider on loopback.

use std::{
    io,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{Json, Router};
use serde_json::Value;
use tokio::{net::TcpListener, task::JoinSet, time::sleep};

/// A server that answers every request, until it is dropped.
#[derive(Debug)]
pub struct Mock {
    address: SocketAddr,
    requests: Arc<AtomicUsize>,
    _server: JoinSet<io::Result<()>>,
}

impl Mock {
    /// Starts a server that replies with the `answer` to each body, after `latency`.
    pub async fn start(latency: Duration, answer: fn(&str) -> Value) -> io::Result<Self> {
        let requests = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&requests);
        let reply = move |request: String| {
            counted.fetch_add(1, Relaxed);
            async move {
                sleep(latency).await;
                Json(answer(&request))
            }
        };
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let (address, mut server) = (listener.local_addr()?, JoinSet::new());
        server.spawn(axum::serve(listener, Router::new().fallback(reply)).into_future());
        Ok(Self { address, requests, _server: server })
    }

    /// Its base URL.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// How many requests it has had.
    pub fn requests(&self) -> usize {
        self.requests.load(Relaxed)
    }
}
