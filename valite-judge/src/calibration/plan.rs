//! Deciding what to ask, before anything is spent.

use std::{collections::BTreeSet, fmt};

use valite_core::{
    Engine, Filter, Hasher, SetupError, Warning,
    calibration::{Specimen, family_warnings},
    engine::EngineError,
    sample::{Replayable, Sample},
};

use super::{
    CalibrationOptions, Labels, desk,
    probes::probes,
    trial::{Purpose, Subject, Trial},
};

const USUAL_PAIRS: usize = 30;
/// How many conversations are searched for answers that are long enough to spoil.
const SEARCHED: usize = 200;
/// The warnings of triage that bear on a calibration.
const ABOUT_THE_LOGS: [&str; 3] = ["unreadable_lines", "blocked_calls", "unknown_callsite"];

const NO_JUDGE: &str = "there is no judge to calibrate; set `judge` under [replay]";
const NO_INCUMBENT: &str = "calibration regenerates calls with the model in use today; set \
`incumbent` under [replay]";
pub(super) const NO_CALLS: &str = "no shortlisted callsite has a call to use; see `valite triage`";

/// A calibration that is ready to run. Making one sends nothing.
pub struct PreparedCalibration {
    pub(super) engine: Engine,
    pub(super) id: String,
    pub(super) trials: Vec<Trial>,
    /// The sampled callsites, each with the name of its judge.
    pub(super) callsites: Vec<(String, String)>,
    /// Whether those stand for all the traffic, so that their pooled verdict may serve any other.
    pub(super) representative: bool,
    pub(super) models: BTreeSet<String>,
    pub(super) warnings: Vec<Warning>,
}

impl PreparedCalibration {
    /// Samples the logs, clears the labelled items with privacy, and checks the settings.
    pub async fn new(engine: &Engine, options: CalibrationOptions) -> Result<Self, EngineError> {
        let CalibrationOptions { filter, sample, rubric, labels } = options;
        let mut plan = Self {
            engine: engine.clone(),
            id: String::new(),
            trials: Vec::new(),
            callsites: Vec::new(),
            representative: filter.callsites.is_empty(),
            models: BTreeSet::new(),
            warnings: Vec::new(),
        };
        let rubric = rubric.map(Subject::Rubric);
        let lacking = match rubric {
            Some(_) => Some("a rubric is calibrated against people's labels; give --labels FILE"),
            None => plan.add_samples(&filter, sample.unwrap_or(USUAL_PAIRS)).await?,
        };
        match (labels, lacking) {
            (None, Some(lack)) => return Err(SetupError::new(lack).into()),
            (None, None) => {}
            (Some(labels), lacking) => {
                plan.add_labels(labels, rubric.as_ref()).await?;
                let unmeasured = lacking.filter(|_| rubric.is_none());
                plan.warnings.extend(unmeasured.map(|lack| {
                    Warning::new("bias_unmeasured", format!("labels alone pass no judge: {lack}"))
                }));
            }
        }
        plan.check_models()?;
        plan.id = plan.fingerprint();
        Ok(plan)
    }

    /// What to know before spending. The result repeats them.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Adds the pairs and probes of each callsite, or says what there is a lack of.
    async fn add_samples(
        &mut self,
        filter: &Filter,
        pairs: usize,
    ) -> Result<Option<&'static str>, EngineError> {
        let (samples, warnings) = sample(&self.engine, filter, pairs.max(SEARCHED)).await?;
        self.warnings.extend(warnings);
        let mut judged = Vec::new();
        for sample in &samples {
            let settings = self.engine.replay_config(Some(&sample.callsite.name));
            if let Some(judge) = &settings.judge {
                judged.push((sample, Subject::Pairwise(self.engine.judge(judge)?), settings));
            }
        }
        if judged.iter().all(|(.., settings)| settings.incumbent.is_none()) {
            let lack = if judged.is_empty() { NO_JUDGE } else { NO_INCUMBENT };
            return Ok(Some(if samples.is_empty() { NO_CALLS } else { lack }));
        }
        for (sample, subject, settings) in judged {
            let callsite = &sample.callsite.name;
            self.callsites.push((callsite.clone(), subject.name().to_owned()));
            let trial = |purpose, call: &Replayable, answers| Trial {
                subject: subject.clone(),
                criteria: settings.criteria.clone(),
                purpose,
                specimen: Specimen {
                    call: call.clone(),
                    callsite: Some(callsite.clone()),
                    answers,
                    authors: Vec::from_iter(settings.incumbent.clone()),
                },
            };
            let calls: Vec<_> = sample.calls().collect();
            for (probe, call, answers) in probes(&calls) {
                self.trials.push(trial(Purpose::Probe(probe), call, answers.into()));
            }
            let Some(incumbent) = &settings.incumbent else { continue };
            for call in calls.into_iter().take(pairs) {
                let captured = Vec::from_iter(call.output().cloned());
                self.trials.push(trial(Purpose::Bias(incumbent.clone()), call, captured));
            }
        }
        Ok(None)
    }

    async fn add_labels(
        &mut self,
        labels: Labels,
        rubric: Option<&Subject>,
    ) -> Result<(), EngineError> {
        let (labelled, warnings) = labels.clear(&self.engine, rubric.is_some()).await?;
        self.warnings.extend(warnings);
        for (specimen, label) in labelled {
            let settings = self.engine.replay_config(specimen.callsite.as_deref());
            // A callsite that has turned its judge off sends it nothing.
            let subject = match (rubric, settings.judge) {
                (Some(rubric), _) => rubric.clone(),
                (None, Some(judge)) => Subject::Pairwise(self.engine.judge(&judge)?),
                (None, None) => {
                    let message = "labelled items were left out, since they have no judge";
                    self.warnings.push(Warning::new("labels_left_out", message));
                    continue;
                }
            };
            let (criteria, purpose) = (settings.criteria, Purpose::Label(label));
            self.trials.push(Trial { subject, criteria, purpose, specimen });
        }
        if self.trials.is_empty() { Err(SetupError::new(NO_JUDGE).into()) } else { Ok(()) }
    }

    fn check_models(&mut self) -> Result<(), SetupError> {
        let mut meetings = BTreeSet::new();
        for Trial { subject, purpose, specimen, .. } in &self.trials {
            self.models.extend(subject.models());
            if let Purpose::Bias(incumbent) = purpose {
                self.models.insert(incumbent.clone());
            }
            meetings.insert((subject.models(), &specimen.authors));
        }
        for (judges, authors) in meetings {
            let (judges, authors) = (judges.iter(), authors.iter().map(String::as_str));
            self.warnings.extend(family_warnings(
                &self.engine,
                judges.map(String::as_str),
                authors,
            ));
        }
        self.warnings.extend(desk::price_warnings(&self.engine, &self.models)?);
        self.warnings.sort();
        self.warnings.dedup();
        Ok(())
    }

    /// The same questions are the same run, so that its budget covers its resumes.
    fn fingerprint(&self) -> String {
        let questions = self.trials.iter().map(|Trial { subject, criteria, purpose, specimen }| {
            let mut hasher = Hasher::new("trial");
            hasher.field(subject.name()).field(subject.version()).field(specimen.key().0);
            hasher.field(format!("{purpose:?}")).field(criteria.as_deref().unwrap_or_default());
            hasher.finish()
        });
        let mut hasher = Hasher::new("calibration");
        for question in questions.collect::<BTreeSet<_>>() {
            hasher.field(question.0);
        }
        format!("cal-{}", hasher.finish().short())
    }
}

/// The samples of the shortlisted callsites, and what to know about the logs.
pub(super) async fn sample(
    engine: &Engine,
    filter: &Filter,
    size: usize,
) -> Result<(Vec<Sample>, Vec<Warning>), EngineError> {
    let (mut triage, mut samples) = engine.sample(filter, size).await?;
    triage.warnings.retain(|warning| ABOUT_THE_LOGS.contains(&&*warning.code));
    samples.retain(|sample| !sample.conversations.is_empty());
    Ok((samples, triage.warnings))
}

impl fmt::Debug for PreparedCalibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedCalibration").field("id", &self.id).finish_non_exhaustive()
    }
}
