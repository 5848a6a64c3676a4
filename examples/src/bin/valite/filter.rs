use valite_core::time::parse_time;
use valite_core::{Filter, Timestamp};

/// The options of every command that reads captures.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Which calls")]
pub(crate) struct FilterArgs {
    /// Only calls at this callsite (may be repeated)
    #[arg(long, value_name = "NAME")]
    callsite: Vec<String>,
    /// Only calls to this model, as captured (may be repeated)
    #[arg(long, value_name = "NAME")]
    model: Vec<String>,
    /// Only calls made with this prompt version (may be repeated)
    #[arg(long, value_name = "VERSION")]
    prompt_version: Vec<String>,
    /// Only calls made at or after this date or time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Only calls made before this date or time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Timestamp>,
}

impl From<FilterArgs> for Filter {
    fn from(args: FilterArgs) -> Self {
        let mut filter = Self::default();
        filter.callsites = args.callsite;
        filter.models = args.model;
        filter.prompt_versions = args.prompt_version;
        (filter.since, filter.until) = (args.since, args.until);
        filter
    }
}
