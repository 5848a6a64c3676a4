//! Criterion, with short runs and inputs that are made only if the filter wants them.

use std::{cell::LazyCell, time::Duration};

use criterion::{
    BatchSize, Bencher, BenchmarkId, Criterion, SamplingMode,
    measurement::{Measurement, ValueFormatter, WallTime},
};
use rustix::time::{ClockId, clock_gettime};
use tokio::runtime::Runtime;
use valite_benches::Failure;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

pub(crate) struct Bench<'a, M: Measurement = CpuTime> {
    criterion: Criterion<M>,
    pub(crate) runtime: &'a Runtime,
}

impl<'a, M: Measurement> Bench<'a, M> {
    pub(crate) fn new(clock: M, runtime: &'a Runtime) -> Self {
        let criterion = Criterion::default()
            .with_measurement(clock)
            .warm_up_time(Duration::from_millis(50))
            .measurement_time(Duration::from_millis(300))
            .sample_size(10)
            .nresamples(2000)
            .configure_from_args();
        Self { criterion, runtime }
    }

    /// Times `work` on the input that `make` gives for each size.
    pub(crate) fn time<I, O, E: Into<Failure>>(
        &mut self,
        name: &str,
        sizes: [usize; 2],
        make: impl AsyncFn(usize) -> Result<I>,
        work: impl AsyncFn(&I) -> std::result::Result<O, E>,
    ) {
        let runtime = self.runtime;
        self.custom(name, sizes, make, move |bencher, input| {
            bencher.iter(|| must(runtime.block_on(work(input))));
        });
    }

    /// The same for work that changes its input, which is then made again for each run.
    pub(crate) fn time_afresh<I, O, E: Into<Failure>>(
        &mut self,
        name: &str,
        sizes: [usize; 2],
        make: impl AsyncFn(usize) -> Result<I>,
        work: impl AsyncFn(&I) -> std::result::Result<O, E>,
    ) {
        let runtime = self.runtime;
        self.custom(
            name,
            sizes,
            async |size| Ok(size),
            move |bencher, &size| {
                bencher.iter_batched_ref(
                    || must(runtime.block_on(make(size))),
                    |input| must(runtime.block_on(work(input))),
                    BatchSize::PerIteration,
                );
            },
        );
    }

    pub(crate) fn custom<I>(
        &mut self,
        name: &str,
        sizes: [usize; 2],
        make: impl AsyncFn(usize) -> Result<I>,
        run: impl Fn(&mut Bencher<'_, M>, &I),
    ) {
        let mut group = self.criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        for size in sizes {
            let input = LazyCell::new(|| must(self.runtime.block_on(make(size))));
            group.bench_function(BenchmarkId::from_parameter(size), |it| run(it, &input));
        }
    }
}

#[expect(clippy::panic, reason = "Criterion has no other way to end a benchmark")]
pub(crate) fn must<T>(result: std::result::Result<T, impl Into<Failure>>) -> T {
    result.unwrap_or_else(|error| panic!("{}", error.into()))
}

/// Fails unless all the work was done, since doing less would be quicker.
pub(crate) fn ensure(holds: bool, otherwise: impl std::fmt::Debug) -> Result {
    if holds { Ok(()) } else { Err(format!("the work was not done: {otherwise:?}").into()) }
}

/// The CPU time of all threads, which other work on the machine disturbs little.
pub(crate) struct CpuTime;

impl Measurement for CpuTime {
    type Intermediate = Duration;
    type Value = Duration;

    fn start(&self) -> Duration {
        must(clock_gettime(ClockId::ProcessCPUTime).try_into())
    }

    fn end(&self, start: Duration) -> Duration {
        self.start().saturating_sub(start)
    }

    fn add(&self, one: &Duration, other: &Duration) -> Duration {
        *one + *other
    }

    fn zero(&self) -> Duration {
        Duration::ZERO
    }

    fn to_f64(&self, time: &Duration) -> f64 {
        WallTime.to_f64(time)
    }

    fn formatter(&self) -> &dyn ValueFormatter {
        WallTime.formatter()
    }
}
