use valite_core::{
    Digest,
    promotion::{PublicKey, Trust},
};

use crate::{
    context::Context,
    exit::{Exit, Outcome},
};

/// Verify the record of promotions, and say why each model is live
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  valite audit support-fast --public-key KEY --head HASH")]
pub(crate) struct Args {
    /// Report on this alias or routed callsite alone
    alias: Option<String>,
    /// Require every record to be signed by this key (may be repeated)
    #[arg(long, value_name = "HEX")]
    public_key: Vec<PublicKey>,
    /// The first record that must be signed
    #[arg(long, value_name = "N", default_value_t = 1, requires = "public_key")]
    signed_from: u64,
    /// Require the chain to hold this head, as an earlier audit or promotion gave it
    #[arg(long, value_name = "HASH")]
    head: Option<Digest>,
}

impl Args {
    pub(crate) async fn run(self, context: &Context) -> Outcome {
        let mut trust = Trust::default();
        (trust.keys, trust.signed_from, trust.head) =
            (self.public_key, self.signed_from, self.head);
        let audit = context.ledger().await?.audit(self.alias.as_deref(), &trust).await?;
        context.show(&audit)?;
        Ok(Exit::gate(audit.intact))
    }
}
