//! The text of a first config. Whatever comes from a log is quoted, in comments too.

use std::{
    cmp::Reverse,
    fmt::{Display, Formatter, Result},
};

use valite_core::{Quoted, report::figures::count};

use super::{Choice, MOST_LISTED, Site, Starter};

const JUDGING: &str = r#"
# Without a judge or graders, answers are compared by the words that they share, which is crude.
# Choose a strong judge from another family than the models that it compares.
# judge = "provider/model"
# graders = ["nonempty"]

# The most that one run may spend. `valite replay --dry-run` sends nothing, and gives an estimate.
budget_usd = 10"#;

const OWN_PROVIDER: &str = r#"
# For a proxy, a cloud deployment or a server of your own:
# [providers.own]
# base_url = "https://llm.example.com/v1"
# api_key_env = "OWN_API_KEY""#;

const TENANTS: &str = r#"
# A tenant's calls are held back until you set `consent = true` for it. A section may also give
# `retention_days` and `regions`, and [tenants."*"] stands for every tenant that is not named."#;

impl Display for Starter {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "# Written by `valite init` from {}.", count(self.calls, "call"))?;
        writeln!(f, "\n# Files, folders or globs. Paths start from this file's folder.")?;
        writeln!(f, "captures = {}", list(&self.captures))?;
        for (why, calls) in &self.not_logged {
            writeln!(f, "# {} cannot be replayed: {}", count(*calls, "call"), Quoted(why))?;
        }
        writeln!(f, "\n[replay]\n{}{JUDGING}\n{OWN_PROVIDER}", self.choice)?;
        self.callsites.iter().try_for_each(|site| write!(f, "\n{site}"))?;
        self.write_tenants(f)?;
        self.write_prices(f)
    }
}

impl Starter {
    fn write_tenants(&self, f: &mut Formatter<'_>) -> Result {
        // Consent for a tenant called `*` would be consent for all.
        let mut tenants: Vec<_> = self.tenants.iter().filter(|(name, _)| *name != "*").collect();
        tenants.sort_by_key(|(_, calls)| Reverse(**calls));
        if !tenants.is_empty() {
            writeln!(f, "{TENANTS}")?;
        }
        for (name, calls) in tenants.iter().take(MOST_LISTED) {
            let calls = count(**calls, "call");
            writeln!(f, "\n[tenants.{}] # {calls}\nconsent = false", Quoted(name))?;
        }
        match tenants.len().saturating_sub(MOST_LISTED) {
            0 => Ok(()),
            more => writeln!(f, "\n# Not listed: {}.", count(more as u64, "smaller tenant")),
        }
    }

    fn write_prices(&self, f: &mut Formatter<'_>) -> Result {
        if let Some(catalogs) = &self.catalogs {
            writeln!(f, "\n[prices]\ncatalogs = {}", list(catalogs))?;
        }
        for model in self.unpriced.iter().take(MOST_LISTED) {
            writeln!(
                f,
                "\n# No saving is claimed without this price, in dollars per million tokens."
            )?;
            writeln!(f, "# [prices.models.{}]\n# input =\n# output =", Quoted(model))?;
        }
        Ok(())
    }
}

impl Display for Choice {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match (&self.incumbent, &self.captured_model) {
            (Some(incumbent), _) => {
                writeln!(f, "# The model with the most spend.")?;
                if self.provider_is_guessed {
                    writeln!(f, "# The logs name no provider, so check that this one is yours.")?;
                }
                writeln!(f, "incumbent = {}", Quoted(incumbent))?;
            }
            (None, Some(model)) => {
                writeln!(
                    f,
                    "# The model with the most spend. Its provider needs a [providers] section."
                )?;
                writeln!(f, "# incumbent = {}", Quoted(&format!("own/{model}")))?;
            }
            (None, None) => writeln!(f, "# incumbent = \"provider/model\"")?,
        }
        writeln!(
            f,
            "# The models to try, as \"provider/model\". Your captured prompts go to them."
        )?;
        writeln!(f, "candidates = {}", list(&self.candidates))?;
        if !self.suggestions.is_empty() {
            writeln!(f, "# Cheaper by the catalog, in dollars per million tokens in and out:")?;
        }
        self.suggestions.iter().try_for_each(|it| {
            let [input, output] = [it.input, it.output].map(|rate| rate.dollars().normalize());
            writeln!(f, "#   {}: {input}, {output}", Quoted(&it.model))
        })
    }
}

impl Display for Site {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let spend = self.spend_usd.map_or("unknown spend".to_owned(), |usd| usd.to_string());
        let calls = count(self.calls, "call");
        let heading = format!("[callsites.{}] # {calls}, {spend}", Quoted(&self.name));
        match &self.choice {
            _ if self.anchor => {
                writeln!(f, "{heading}")?;
                writeln!(
                    f,
                    "# It looks like a judge of your own. If it is not, remove this section."
                )?;
                writeln!(f, "anchor = true")
            }
            Some(choice) => write!(f, "{heading}\n{choice}"),
            None => writeln!(f, "# {heading}"),
        }
    }
}

fn list(items: &[String]) -> String {
    let items: Vec<_> = items.iter().map(|item| Quoted(item).to_string()).collect();
    format!("[{}]", items.join(", "))
}
