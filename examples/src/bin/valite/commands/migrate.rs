use std::{path::Path, sync::Arc};

use serde::Serialize;
use valite_core::{
    Digest, Warning,
    promotion::{Ledger, Trust},
    report::terminal::{Page, Terminal, Tone},
};
use valite_providers::store::{Copied, SqlStore};

use crate::{
    context::{Context, is_server},
    exit::{Exit, Outcome},
};

/// Copy a state folder to an empty PostgreSQL database, for workers and gateway replicas
///
/// Stop whatever writes to the folder first. Everything is copied byte for byte, or nothing is,
/// and the folder stays as it was. The copy's ledger is then audited.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  valite migrate --state .valite --to postgres://valite@db/valite"
)]
pub(crate) struct Args {
    /// The database's URL
    #[arg(long, value_name = "URL")]
    to: String,
}

#[derive(Debug, Serialize)]
struct Migration {
    #[serde(flatten)]
    copied: Copied,
    intact: bool,
    head: Option<Digest>,
    warnings: Vec<Warning>,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        // Checked first, since opening a state creates it.
        if is_server(&context.state) || !Path::new(&context.state).join(SqlStore::FILE).exists() {
            return Err("--state must be the folder to copy, with a state in it".into());
        }
        if !is_server(&self.to) {
            return Err("--to must be a URL that starts with postgres://".into());
        }
        let server = SqlStore::open(&self.to).await?;
        let copied = context.sql().await?.copy_to(&server).await?;
        let audit = Ledger::new(Arc::new(server), None).audit(None, &Trust::default()).await?;
        let (intact, head) = (audit.intact, audit.head);
        context.show(&Migration { copied, intact, head, warnings: Vec::new() })?;
        Ok(Exit::gate(intact))
    }
}

impl Terminal for Migration {
    fn write(&self, page: &mut Page) {
        let Copied { replies, records, documents, .. } = self.copied;
        let copied =
            format!("Copied {replies} replies, {records} records and {documents} documents.");
        page.headline(Tone::Good, &copied);
        match (self.intact, self.head) {
            (false, _) => {
                page.headline(Tone::Bad, "The ledger does not verify; see `valite audit`.");
            }
            (true, Some(head)) => page.text(&format!("The ledger verifies, up to {head}.")),
            (true, None) => {}
        }
        page.text("From now on give the URL as --state, or set VALITE_STATE.");
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
