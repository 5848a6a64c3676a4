//! The simulations on few trials, which catches gross errors in a few seconds.

use valite_benches::error_rates::{Effort, SIMULATIONS};

#[test]
fn every_figure_holds() {
    let mut missed = Vec::new();
    for simulation in SIMULATIONS {
        let figures = simulation.run(Effort::Quick).unwrap();
        assert!(!figures.is_empty(), "{} measured nothing", simulation.name);
        let strays = figures.iter().filter(|figure| !figure.holds());
        missed.extend(strays.map(|figure| format!("{}: {figure}", simulation.name)));
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}
