use std::{collections::BTreeMap, sync::Arc, time::Duration};

use valite_core::{
    Call, Timestamp,
    privacy::{Blocked, Privacy, PrivacyConfig, Secret, TenantPolicy},
    prompt::{Attachment, AttachmentKind, Location, Part},
    provider::ModelInfo,
    store::{Erasure, MemoryStore},
};
use valite_graders::detect::Builtin;

use crate::{NOW, asking, privacy, try_privacy};

const TENANTS: &str = r#"
    open = { consent = true }
    silent = {}
    brief = { consent = true, retention_days = 30 }
    european = { consent = true, regions = ["eu"] }
    private = { consent = true, hosted = false }
"#;

fn days_ago(days: u64) -> Timestamp {
    NOW - Duration::from_hours(24 * days)
}

fn call_of(tenant: Option<&str>, time: Option<Timestamp>) -> Call {
    let mut call = asking("Hello");
    (call.tenant, call.time) = (tenant.map(str::to_owned), time);
    call
}

fn reason<T>(result: Result<T, Blocked>) -> &'static str {
    result.map_or_else(|blocked| blocked.reason(), |_| "allowed")
}

#[test]
fn a_call_needs_a_policy_consent_and_a_time_within_retention() {
    let privacy = try_privacy("", TENANTS).unwrap();
    for (tenant, time, expected) in [
        (None, None, "allowed"),
        (Some("open"), None, "allowed"),
        (Some("stranger"), None, "no_policy"),
        (Some("silent"), None, "no_consent"),
        (Some("brief"), Some(days_ago(30)), "allowed"),
        (Some("brief"), Some(days_ago(31)), "expired"),
        (Some("brief"), None, "no_time"),
    ] {
        assert_eq!(reason(privacy.clear(call_of(tenant, time), NOW)), expected, "{tenant:?}");
        assert_eq!(reason(privacy.readmit(call_of(tenant, time), NOW)), expected, "{tenant:?}");
    }
}

#[test]
fn the_star_covers_only_tenants_that_are_not_named() {
    let privacy = try_privacy("", "'*' = { consent = true }\nsilent = {}").unwrap();
    assert_eq!(reason(privacy.clear(call_of(Some("stranger"), None), NOW)), "allowed");
    assert_eq!(reason(privacy.clear(call_of(Some("silent"), None), NOW)), "no_consent");
}

#[test]
fn a_model_must_be_in_an_allowed_region_and_allowed_to_be_hosted() {
    let privacy = try_privacy("", TENANTS).unwrap();
    for (tenant, region, hosted, expected) in [
        ("european", Some("EU"), true, "allowed"),
        ("european", Some("us"), true, "region"),
        ("european", None, false, "region"),
        ("private", None, true, "hosted"),
        ("private", None, false, "allowed"),
        ("stranger", None, false, "no_policy"),
    ] {
        let mut model = ModelInfo::new("acme", "small");
        (model.region, model.hosted) = (region.map(str::to_owned), hosted);
        assert_eq!(reason(privacy.permits(Some(tenant), &model)), expected, "{tenant}");
    }
}

#[test]
fn the_lines_to_add_are_toml_for_exactly_that_tenant() {
    for name in ["acme", "Acme Inc.", "a\"]\n[tenants.\"*", "\u{1b}[31m\\", "株式会社", ""] {
        let message = privacy("").clear(call_of(Some(name), None), NOW).unwrap_err().to_string();
        let (_, lines) = message.split_once('\n').unwrap();
        let config: BTreeMap<String, BTreeMap<String, TenantPolicy>> =
            toml::from_str(lines).unwrap();
        assert_eq!(config["tenants"], [(name.to_owned(), TenantPolicy::consenting())].into());
        assert!(!message.contains('\u{1b}'));
    }
}

#[test]
fn attachments_are_held_back_unless_allowed() {
    let mut prompt = asking("What is this?").prompt().unwrap();
    let location = Location::Inline("AAAA/4111111111111111/AAA=".to_owned());
    let image = Attachment { kind: AttachmentKind::Image, media_type: None, name: None, location };
    prompt.messages[0].parts.push(Part::Attachment(image));
    let clear = |config| privacy(config).clear(Call::from_prompt(&prompt), NOW);
    assert_eq!(reason(clear("")), "attachment");
    assert_eq!(clear("allow_attachments = true").unwrap().prompt(), prompt);
    assert_eq!(clear("redact = false").unwrap().prompt(), prompt);
}

#[test]
fn a_purge_takes_what_has_expired_and_all_of_a_tenant_without_consent() {
    let tenants = ["brief", "open", "silent", "stranger"].map(str::to_owned);
    let erase = |tenant: &str, before| Erasure { tenant: tenant.to_owned(), before };
    assert_eq!(
        try_privacy("", TENANTS).unwrap().expired(&tenants, NOW),
        [erase("brief", Some(days_ago(30))), erase("silent", None), erase("stranger", None)]
    );
}

#[test]
fn bad_settings_name_their_place() {
    let error = |config, tenants| try_privacy(config, tenants).unwrap_err().to_string();
    assert!(error("patterns = ['[a-']", "").starts_with("[privacy] patterns: "));
    assert!(error("fields = ['$.name']", "").starts_with("[privacy] fields: \"$.name\""));
    assert!(error("", "acme = { regions = [] }").starts_with("[tenants.acme]: `regions`"));
}

#[test]
fn a_secret_is_never_printed() {
    assert_eq!(format!("{:?}", Secret::new("hunter2")), "Secret(..)");
}

#[tokio::test]
async fn each_store_keeps_a_secret_of_its_own() {
    let pseudonym = async |store: &MemoryStore| {
        let secret = Secret::kept_in(store).await.unwrap();
        let detector = Arc::new(Builtin::default());
        let privacy = Privacy::new(PrivacyConfig::default(), BTreeMap::new(), detector, secret);
        privacy.unwrap().redact_text("ana@corp.io")
    };
    let (store, other) = (MemoryStore::default(), MemoryStore::default());
    assert_eq!(pseudonym(&store).await, pseudonym(&store).await);
    assert_ne!(pseudonym(&store).await, pseudonym(&other).await);
}
