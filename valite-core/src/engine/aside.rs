//! Keeps slow graders off the runtime's threads, where they would hold up the replies that are
//! being timed. Quick ones stay, since a change of thread costs more than they do.

use std::{
    num::NonZero,
    panic::resume_unwind,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use futures_util::{FutureExt, future::BoxFuture};
use tokio::{runtime::Handle, sync::Semaphore, task::spawn_blocking};

use crate::{Case, Grade, Grader, grader::GraderError, provider::NoModels};

/// Work that holds a thread for longer than this is slow.
const SLOW: Duration = Duration::from_millis(1);
/// How many quick grades in a row bring grading back.
const PROBATION: u32 = 64;

static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(thread::available_parallelism().map_or(1, NonZero::get)));

type Graded = Result<Grade, GraderError>;

/// How many more grades go to another thread. An engine's graders share it, since a dataset gives
/// each case graders of its own.
#[derive(Clone, Default)]
pub(super) struct Probation(Arc<AtomicU32>);

impl Probation {
    /// Watches a grader, unless it asks a model. One that does spends its time waiting.
    pub(super) fn watch(&self, grader: Arc<dyn Grader>) -> Arc<dyn Grader> {
        if !grader.models().is_empty() {
            return grader;
        }
        Arc::new(Aside { grader, probation: self.clone() })
    }

    fn note(&self, time: Duration) {
        if time > SLOW {
            self.0.store(PROBATION, Relaxed);
        } else {
            _ = self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        }
    }

    fn is_over(&self) -> bool {
        self.0.load(Relaxed) == 0
    }
}

struct Aside {
    grader: Arc<dyn Grader>,
    probation: Probation,
}

impl Aside {
    /// The grading of a copy of `case`, which another thread can take.
    fn detached(&self, case: &Case<'_>) -> BoxFuture<'static, Graded> {
        let (grader, tenant) = (Arc::clone(&self.grader), case.tenant.map(str::to_owned));
        let (prompt, output) = (case.prompt.clone(), case.output.clone());
        let reference = case.reference.cloned();
        Box::pin(async move {
            let (reference, tenant) = (reference.as_ref(), tenant.as_deref());
            grader.grade(&Case { reference, tenant, ..Case::new(&prompt, &output) }).await
        })
    }
}

/// Runs `grading` until it ends or has to wait, and times that.
fn begin(grading: &mut BoxFuture<'_, Graded>) -> (Option<Graded>, Duration) {
    let began = Instant::now();
    (grading.now_or_never(), began.elapsed())
}

#[async_trait]
impl Grader for Aside {
    fn name(&self) -> &str {
        self.grader.name()
    }

    fn version(&self) -> &str {
        self.grader.version()
    }

    async fn grade(&self, case: &Case<'_>) -> Graded {
        // On either thread, so that no result depends on which it was.
        let case = &Case { models: &NoModels, ..*case };
        let stays = self.probation.is_over() || Handle::try_current().is_err();
        let ((graded, time), rest) = if stays {
            let mut grading = self.grader.grade(case);
            (begin(&mut grading), grading)
        } else {
            let (_core, mut grading) = (CORES.acquire().await, self.detached(case));
            let begun = spawn_blocking(move || (begin(&mut grading), grading)).await;
            begun.map_err(|error| {
                error.try_into_panic().map_or_else(GraderError::new, |it| resume_unwind(it))
            })?
        };
        self.probation.note(time);
        match graded {
            Some(graded) => graded,
            None => rest.await,
        }
    }

    fn checks_format_only(&self) -> bool {
        self.grader.checks_format_only()
    }

    fn rubrics(&self) -> Vec<&dyn Grader> {
        self.grader.rubrics()
    }
}
