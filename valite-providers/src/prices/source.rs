//! Gets a catalog from a file or a URL, by way of the cache.

use std::{error::Error, fs::File, path::Path, time::Duration};

use flate2::read::GzDecoder;
use reqwest::{Url, header};
use valite_core::{SetupError, Warning};

use super::{cache::Cache, catalog::Catalog, formats};

const FRESH_FOR: Duration = Duration::from_hours(6);
const RETRY_AFTER: Duration = Duration::from_mins(10);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const TIMEOUT: Duration = Duration::from_secs(8);

/// A smaller file is parsed about as fast as its compact form is found.
const LARGE_FILE: u64 = 64 << 10;

/// A catalog, what is amiss with it, or both.
pub(super) type Loaded = (Option<Catalog>, Option<Warning>);

/// A bad file or address is an error. A URL that does not answer is only a warning.
pub(super) async fn load(
    source: &str,
    base: &Path,
    cache: Option<&Path>,
) -> Result<Loaded, SetupError> {
    if !source.contains("://") {
        return from_file(&base.join(source), cache).await;
    }
    match Url::parse(source) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(from_url(url, cache).await),
        _ => Err(SetupError::new("a catalog is a file's path, or a valid http(s) URL")),
    }
}

async fn from_file(path: &Path, cache: Option<&Path>) -> Result<Loaded, SetupError> {
    let (file, cache) = (path.to_owned(), cache.map(Path::to_owned));
    let catalog = blocking(move || read_file(&file, cache.as_deref())).await;
    let catalog = catalog.map_err(|cause| SetupError::new(cause).at(path.display()))?;
    let warning = catalog.is_empty().then(|| {
        let advice = "check its format, or set prices under [prices.models]";
        Warning::new("prices_missing", format!("{} prices no model; {advice}", path.display()))
    });
    Ok((Some(catalog), warning))
}

fn read_file(path: &Path, cache: Option<&Path>) -> Result<Catalog, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    let facts = file.metadata().map_err(|error| error.to_string())?;
    let (size, changed) = (facts.len(), facts.modified().ok());
    let version = format!("{} {size} {changed:?}", path.display());
    let cache = Cache::new(cache.filter(|_| size > LARGE_FILE && changed.is_some()), &version);
    if let Some((catalog, _)) = cache.catalog() {
        return Ok(catalog);
    }
    let catalog = Catalog::new(&formats::read(file)?);
    cache.keep_catalog(&catalog);
    Ok(catalog)
}

async fn from_url(url: Url, cache: Option<&Path>) -> Loaded {
    let cache = Cache::new(cache, url.as_str());
    // Without any password or token that it holds.
    let shown = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let kept = match cache.catalog() {
        Some((catalog, age)) if age < FRESH_FOR => return (Some(catalog), None),
        stale => stale,
    };
    let cause = match cache.failure() {
        Some((cause, age)) if age < RETRY_AFTER => cause,
        _ => match refresh(url, cache.clone()).await {
            Ok(catalog) => return (Some(catalog), None),
            Err(cause) => {
                cache.keep_failure(&cause);
                cause
            }
        },
    };
    let failure = format!("cannot fetch prices from {shown} ({cause})");
    let Some((catalog, age)) = kept else {
        let advice = "set prices under [prices.models], or name a file in `catalogs`";
        let message = format!("{failure}, and there is no cached copy; {advice}");
        return (None, Some(Warning::new("prices_missing", message)));
    };
    let age = match age.as_secs() / 3600 {
        hours @ ..48 => format!("{hours} hours"),
        hours => format!("{} days", hours / 24),
    };
    let message = format!("{failure}; using a copy that is {age} old");
    (Some(catalog), Some(Warning::new("prices_stale", message)))
}

async fn refresh(url: Url, cache: Cache) -> Result<Catalog, String> {
    let body = download(url).await.map_err(describe)?.ok_or_else(formats::too_large)?;
    blocking(move || {
        let catalog = Catalog::new(&match body[..] {
            [0x1f, 0x8b, ..] => formats::read(GzDecoder::new(&body[..]))?,
            _ => formats::read(&body[..])?,
        });
        if catalog.is_empty() {
            return Err("the reply prices no model".to_owned());
        }
        cache.keep_catalog(&catalog);
        Ok(catalog)
    })
    .await
}

/// `None` if the body is too large.
async fn download(url: Url) -> reqwest::Result<Option<Vec<u8>>> {
    let client = reqwest::Client::builder()
        .user_agent(concat!("valite/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(TIMEOUT)
        .build()?;
    let request = client.get(url).header(header::ACCEPT_ENCODING, "gzip");
    let mut response = request.send().await?.error_for_status()?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() as u64 > formats::MOST_BYTES {
            return Ok(None);
        }
    }
    Ok(Some(body))
}

fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&it| it.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

async fn blocking(
    work: impl FnOnce() -> Result<Catalog, String> + Send + 'static,
) -> Result<Catalog, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())?
}
