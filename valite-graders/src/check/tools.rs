use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::{Check, ensure};

/// The tools that an answer may call.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AllowedTools {
    /// The list for calls with no tenant, and for tenants with no list of their own.
    pub tools: BTreeSet<String>,
    /// Lists that replace it, by tenant.
    pub tenants: BTreeMap<String, BTreeSet<String>>,
}

impl Check {
    /// Every tool that is called is allowed for the tenant.
    pub fn allowed_tools(allowed: AllowedTools) -> Self {
        Self::new("allowed_tools", &format!("{allowed:?}"), move |case| {
            let own = case.tenant.and_then(|tenant| allowed.tenants.get(tenant));
            let whose = if own.is_some() { " for this tenant" } else { "" };
            case.output.tool_calls.iter().try_for_each(|call| {
                ensure(own.unwrap_or(&allowed.tools).contains(&call.name), || {
                    format!("the tool `{}` is not allowed{whose}", call.name)
                })
            })
        })
        .format_only()
    }
}
