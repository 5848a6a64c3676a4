//! Tenant policies, and redaction with the built-in detector.
#![cfg(test)]

mod policy;
mod properties;
mod redaction;

use std::sync::Arc;

use valite_core::{
    Call, Message, Prompt, Role, SetupError, Timestamp,
    privacy::{Privacy, Secret},
};
use valite_graders::detect::Builtin;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

fn try_privacy(config: &str, tenants: &str) -> Result<Privacy, SetupError> {
    let (config, tenants) = (toml::from_str(config).unwrap(), toml::from_str(tenants).unwrap());
    Privacy::new(config, tenants, Arc::new(Builtin::default()), Secret::new("test"))
}

fn privacy(config: &str) -> Privacy {
    try_privacy(config, "").unwrap()
}

fn asking(text: &str) -> Call {
    Call::from_prompt(&Prompt::new([Message::new(Role::User, text)]))
}
