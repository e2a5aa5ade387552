//! Optimal-control problems: warm starts in a control loop, and growth with size by each interface.
//!
//!     cargo bench --bench control -- [warm] [size]

mod oscillator;
mod pendulum;
mod reactor;

use std::time::{Duration, Instant};

use karush::{Method, Model, Result, Settings, Solution};
use oscillator::{ByHand, FIRST_STATE};

const LOOP_STEPS: usize = 100;
const REPEATS: usize = 5;

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let is_wanted = |part: &str| words.is_empty() || words.iter().any(|word| word == part);
    if is_wanted("warm") {
        warm_starts()?;
    }
    if is_wanted("size") {
        sizes()?;
    }
    Ok(())
}

struct Plant {
    name: &'static str,
    model: fn(usize, [f64; 2]) -> Model,
    advance: fn(&[f64]) -> [f64; 2],
    first_state: [f64; 2],
}

macro_rules! plant {
    ($name:ident) => {
        Plant {
            name: stringify!($name),
            model: $name::model,
            advance: $name::advance,
            first_state: $name::FIRST_STATE,
        }
    };
}

fn warm_starts() -> Result<()> {
    println!("plant\tstages\tstart\tms per solve\titerations per solve");
    for plant in [plant!(oscillator), plant!(pendulum), plant!(reactor)] {
        for (stages, start) in
            [50, 200].into_iter().flat_map(|n| ["rebuilt", "cold", "warm"].map(|s| (n, s)))
        {
            let runs: Result<Vec<_>> =
                (0..REPEATS).map(|_| control_loop(&plant, stages, start)).collect();
            let (time, iterations) = runs?.into_iter().min().unwrap_or_default();
            let [ms, iterations] =
                [1e3 * time.as_secs_f64(), iterations as f64].map(|all| all / LOOP_STEPS as f64);
            println!("{}\t{stages}\t{start}\t{ms:.4}\t{iterations:.2}", plant.name);
        }
    }
    Ok(())
}

/// Applies each solution's first control, and solves again from the state that it leads to.
fn control_loop(plant: &Plant, stages: usize, start: &str) -> Result<(Duration, usize)> {
    let mut model = (plant.model)(stages, plant.first_state);
    let mut solution = model.solve()?;
    let (began, mut iterations) = (Instant::now(), 0);
    for _ in 0..LOOP_STEPS {
        let state = (plant.advance)(solution.x());
        match start {
            "rebuilt" => model = (plant.model)(stages, state),
            "warm" => model.start_from(&solution),
            _ => {}
        }
        model.set_parameter("state[0]", state[0])?;
        model.set_parameter("state[1]", state[1])?;
        solution = model.solve()?;
        assert!(solution.is_optimal(), "{solution}");
        iterations += solution.statistics().iterations;
    }
    Ok((began.elapsed(), iterations))
}

fn sizes() -> Result<()> {
    type Solve = fn(usize) -> Result<Solution>;
    let interfaces: [(&str, Solve); 4] = [
        ("model", |stages| oscillator::model(stages, FIRST_STATE).solve()),
        ("trait", |stages| karush::solve(&mut ByHand(stages), &Settings::default())),
        ("closures", |stages| ByHand(stages).closures().solve()),
        ("multipliers, 1 iteration", |stages| {
            let settings =
                Settings { method: Method::Multipliers, max_iter: 1, ..Settings::default() };
            karush::solve(&mut ByHand(stages), &settings)
        }),
    ];
    println!(
        "interface\tvariables\tstatus\tobjective\titerations\tseconds\tns per variable and gradient\tbytes per variable"
    );
    for (name, solve) in interfaces {
        for variables in [10_002, 100_002, 1_000_002] {
            let (began, mut outcome) = (Instant::now(), None);
            let heap = allocation_counter::measure(|| outcome = Some(solve(variables / 3)));
            let seconds = began.elapsed().as_secs_f64();
            let solution = outcome.expect("the solve ran")?;
            let work = solution.statistics();
            println!(
                "{name}\t{variables}\t{}\t{:.5}\t{}\t{seconds:.3}\t{:.0}\t{}",
                solution.status(),
                solution.objective(),
                work.iterations,
                1e9 * seconds / (variables * work.derivative_evaluations) as f64,
                heap.bytes_max / variables as u64,
            );
        }
    }
    Ok(())
}
