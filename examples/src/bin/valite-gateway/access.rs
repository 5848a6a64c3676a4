//! Who may call: the tenants' keys, or with none, the programs on this machine.

use std::{
    collections::{BTreeMap, HashMap},
    net::SocketAddr,
};

use axum::http::{
    HeaderMap, StatusCode,
    header::{AUTHORIZATION, ORIGIN},
};
use valite_core::{Digest, SetupError, privacy::TenantPolicy};
use valite_providers::gateway::{Refusal, Tenant};

/// Tenants by the hashes of their keys, so that the time of a look-up tells nothing of a key.
pub(crate) struct Keys(HashMap<Digest, Tenant>);

impl Keys {
    pub(crate) fn new(
        tenants: &BTreeMap<String, TenantPolicy>,
        env: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, SetupError> {
        let mut keys = HashMap::new();
        for (name, policy) in tenants {
            let Some(variable) = &policy.key_env else { continue };
            let fault = |what: &str| SetupError::new(what).at(format_args!("[tenants.{name}]"));
            if name == "*" {
                return Err(fault(
                    "a key names one tenant; move `key_env` to that tenant's section",
                ));
            }
            // The variable's name is not shown, since it could be a key that was pasted there.
            let key = env(variable).filter(|key| !key.trim().is_empty());
            let key = key.ok_or_else(|| fault("the variable that `key_env` names is not set"))?;
            if let Some(Tenant(other)) = keys.insert(Digest::of(key.trim()), Tenant(name.clone())) {
                return Err(fault(&format!("tenant {other} has the same key; give each its own")));
            }
        }
        Ok(Self(keys))
    }

    /// Checks that it is safe to listen on `address`.
    pub(crate) fn allow(&self, address: SocketAddr) -> Result<(), SetupError> {
        if self.0.is_empty() && !address.ip().is_loopback() {
            return Err(SetupError::new(format!(
                "with no keys, anyone who reaches {address} could spend yours; listen on loopback \
                 (127.0.0.1), or give each tenant a `key_env`"
            )));
        }
        Ok(())
    }

    /// Whose request it is. With no keys it is nobody's.
    pub(crate) fn tenant(&self, headers: &HeaderMap) -> Result<Option<Tenant>, Refusal> {
        if self.0.is_empty() {
            // Any web page can make a browser on this machine post to loopback.
            let message = "a gateway with no keys takes no requests from web pages";
            let from_page = Refusal::new(StatusCode::FORBIDDEN, "browser_refused", message);
            return if headers.contains_key(ORIGIN) { Err(from_page) } else { Ok(None) };
        }
        let header = |name| headers.get(name)?.to_str().ok();
        let bearer = header(AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let mut keys = bearer.map(|(_, key)| key).into_iter().chain(header("x-api-key"));
        let tenant = keys.find_map(|key| self.0.get(&Digest::of(key.trim())));
        tenant.cloned().map(Some).ok_or_else(|| {
            let message = "unknown key; send a tenant's key as `Authorization: Bearer KEY`";
            Refusal::new(StatusCode::UNAUTHORIZED, "invalid_api_key", message)
        })
    }
}
