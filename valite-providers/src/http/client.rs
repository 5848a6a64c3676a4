use std::{sync::OnceLock, time::Duration};

use reqwest::{Client, redirect::Policy};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// The HTTP clients of a registry, built on first use.
#[derive(Debug, Default)]
pub(crate) struct Clients {
    hosts_own: Option<Client>,
    proxy_uses_tls: bool,
    plain: OnceLock<reqwest::Result<Client>>,
    secure: OnceLock<reqwest::Result<Client>>,
}

impl Clients {
    pub(crate) fn new(env: impl Fn(&str) -> Option<String>) -> Self {
        let mut proxies = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"].into_iter();
        let uses_tls = |proxy: String| proxy.to_lowercase().starts_with("https:");
        Self {
            proxy_uses_tls: proxies.any(|name| env(name).is_some_and(uses_tls)),
            ..Self::default()
        }
    }

    pub(crate) fn hosts_own(client: Client) -> Self {
        Self { hosts_own: Some(client), ..Self::default() }
    }

    pub(super) fn get(&self, https: bool) -> Result<&Client, &reqwest::Error> {
        let builder = || {
            Client::builder()
                .redirect(Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .user_agent(concat!("valite/", env!("CARGO_PKG_VERSION")))
        };
        match &self.hosts_own {
            Some(client) => Ok(client),
            None if https || self.proxy_uses_tls => {
                self.secure.get_or_init(|| builder().build()).as_ref()
            }
            // Reading the system's certificates takes longer than the rest of start-up.
            None => self.plain.get_or_init(|| builder().tls_certs_only([]).build()).as_ref(),
        }
    }
}
