//! Carrying findings over to the standings that replays and scorecards consult.

use valite_core::{
    Engine, Warning,
    calibration::{Finding, Standing},
    engine::EngineError,
};
use valite_stats::Verdict;

/// Stores what a finding measured, and keeps from the earlier standing whatever it did not.
/// `verdict` is `None` where only labels were compared.
///
/// A failure stands until the judge passes, or else one outage would be enough to clear it.
pub(super) async fn update(
    engine: &Engine,
    calibration: &str,
    finding: &Finding,
    verdict: Option<Verdict>,
    warnings: &mut Vec<Warning>,
) -> Result<Verdict, EngineError> {
    let Finding { judge, version, callsite, measured, .. } = finding;
    let fresh = |verdict| Standing::new(calibration, verdict);
    let earlier = engine.stored_standing(judge, version, callsite.as_deref()).await?;
    let earlier = earlier.unwrap_or_else(|| fresh(Verdict::Inconclusive));
    let mut standing = match verdict {
        Some(Verdict::Inconclusive) if earlier.failed() => earlier.clone(),
        Some(verdict) => fresh(verdict),
        None => earlier.clone(),
    };
    let compared = measured.labels.as_ref().map_or(0, |labels| labels.compared);
    if compared > 0 {
        (standing.kappa, standing.labels) = (measured.kappa, compared);
    } else {
        (standing.kappa, standing.labels) = (earlier.kappa, earlier.labels);
        if let (Some(kappa), None) = (earlier.kappa, callsite) {
            let labels = earlier.labels;
            let message =
                format!("`{judge}` keeps its kappa of {kappa:.2} on {labels} earlier labels");
            warnings.push(Warning::new("earlier_kappa", message));
        }
    }
    engine.set_standing(judge, version, callsite.as_deref(), &standing).await?;
    Ok(standing.verdict)
}
