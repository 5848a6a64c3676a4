use std::{net::SocketAddr, path::PathBuf};

use clap::Parser;
use valite_examples::Config;

/// Serve the config's aliases and models, capture the calls, and watch canaries
#[derive(Debug, Parser)]
#[command(name = "valite-gateway", version, max_term_width = 100)]
#[command(after_help = "Example:\n  valite-gateway --listen 127.0.0.1:8787")]
pub(crate) struct Cli {
    /// The config file
    #[arg(long, value_name = "FILE", default_value = Config::USUAL_PATH)]
    pub(crate) config: PathBuf,
    /// Where state is kept: a folder, or a postgres:// URL
    #[arg(long, default_value = ".valite", env = "VALITE_STATE", hide_env_values = true)]
    pub(crate) state: String,
    /// The address to listen on. Port 0 takes any that is free
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:8787")]
    pub(crate) listen: SocketAddr,
}
