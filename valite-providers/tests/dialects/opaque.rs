use valite_providers::dialect::Api;

use crate::{leaves, samples};

#[test]
fn the_protocol_is_opaque_and_users_data_never_is() {
    for api in Api::ALL {
        for (path, leaf) in leaves(&samples::request(api)) {
            let is_data = leaf.to_string().contains("PII");
            assert_eq!(api.dialect().is_opaque(&path), !is_data, "{api}: {path:?}");
        }
    }
}

#[test]
fn a_field_that_is_not_known_is_not_opaque() {
    for dialect in valite_providers::dialect::DIALECTS {
        for path in [&["extra", "id"][..], &["extra", "model"], &["messages", "extra", "type"], &[]]
        {
            assert!(!dialect.is_opaque(path), "{dialect:?}: {path:?}");
        }
    }
}
