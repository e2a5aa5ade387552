//! Timing, and the table that each comparison prints.

use std::hint::black_box;
use std::time::{Duration, Instant};

use comfy_table::{CellAlignment, Table, presets};

/// How long a short job is repeated for.
const REPEAT_FOR: Duration = Duration::from_millis(60);

/// The least time that `job` takes, in seconds, with its last result. Noise only ever adds time.
pub fn fastest<T>(mut job: impl FnMut() -> T) -> (f64, T) {
    let (began, mut least) = (Instant::now(), Duration::MAX);
    loop {
        let start = Instant::now();
        let result = black_box(job());
        least = least.min(start.elapsed());
        if began.elapsed() >= REPEAT_FOR {
            return (least.as_secs_f64(), result);
        }
    }
}

/// Calls of a problem's functions. One that gives a value with its gradient counts as both.
#[derive(Clone, Copy, Default)]
pub struct Calls {
    pub values: usize,
    pub gradients: usize,
}

/// What a solver spent to reach the required accuracy.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub calls: Calls,
}

/// Times `solve`, which gives its calls if its answer is accurate enough.
pub fn measure(solve: impl FnMut() -> Option<Calls>) -> Option<Cost> {
    let (seconds, calls) = fastest(solve);
    Some(Cost { seconds, calls: calls? })
}

/// Times `solve` at the loosest of the tolerances 1e-1, 1e-2, … 1e-14 whose answer is accurate
/// enough, for which `judge` gives the calls. Solvers mean different things by a tolerance, and this
/// puts them on a level.
pub fn measure_at_loosest<T>(
    solve: impl Fn(f64) -> Option<T>,
    judge: impl Fn(T) -> Option<Calls>,
) -> Option<Cost> {
    let mut tolerances = (1..=14).map(|digits| 0.1_f64.powi(digits));
    let (tolerance, calls) = tolerances.find_map(|t| Some((t, judge(solve(t)?)?)))?;
    Some(Cost { seconds: fastest(|| solve(tolerance).is_some()).0, calls })
}

/// Costs by problem and solver. The first solver is karush.
pub struct Comparison {
    solvers: Vec<&'static str>,
    rows: Vec<(String, Vec<Option<Cost>>)>,
}

impl Comparison {
    pub fn new(solvers: &[&'static str]) -> Self {
        Self { solvers: solvers.to_vec(), rows: Vec::new() }
    }

    pub fn add(&mut self, problem: impl Into<String>, costs: &[Option<Cost>]) {
        self.rows.push((problem.into(), costs.to_vec()));
    }

    pub fn print(&self) {
        let mut table = Table::new();
        let titles = self.solvers.iter().flat_map(|name| [format!("{name} µs"), "f/∇f".into()]);
        let header = ["problem".into()].into_iter().chain(titles).chain(["speed-up".into()]);
        table.load_style(presets::NOTHING).set_header(header);
        for (problem, costs) in &self.rows {
            let cells = costs.iter().flat_map(|cost| match cost {
                Some(Cost { seconds, calls }) => [
                    format!("{:.1}", seconds * 1e6),
                    format!("{}/{}", calls.values, calls.gradients),
                ],
                None => ["unsolved".into(), String::new()],
            });
            let ratio =
                costs[0].zip(fastest_peer(costs)).map(|(own, peer)| peer.seconds / own.seconds);
            let ratio = ratio.map_or(String::new(), |ratio| format!("{ratio:.2}"));
            table.add_row([problem.clone()].into_iter().chain(cells).chain([ratio]));
        }
        table.column_iter_mut().skip(1).for_each(|c| c.set_cell_alignment(CellAlignment::Right));
        println!("{table}\n");

        let solved = self.rows.iter().filter(|(_, costs)| costs[0].is_some()).count();
        println!(
            "karush solves {solved} of {}. Peer over karush, in geometric mean:",
            self.rows.len()
        );
        for (index, name) in self.solvers.iter().enumerate().skip(1) {
            self.print_ratios(name, |costs| costs[index]);
        }
        if self.solvers.len() > 2 {
            self.print_ratios("the fastest on each", fastest_peer);
        }
    }

    fn print_ratios(&self, name: &str, peer: impl Fn(&[Option<Cost>]) -> Option<Cost>) {
        let pairs: Vec<_> = self.rows.iter().filter_map(|(_, row)| row[0].zip(peer(row))).collect();
        let mean = |part: fn(&Cost) -> f64| {
            let logs = pairs.iter().map(|(own, peer)| (part(peer) / part(own)).ln());
            (logs.sum::<f64>() / pairs.len() as f64).exp()
        };
        println!(
            "  {name}: time {:.2}, values {:.2}, gradients {:.2}, on the {} that both solve",
            mean(|cost| cost.seconds),
            mean(|cost| cost.calls.values as f64),
            mean(|cost| cost.calls.gradients as f64),
            pairs.len()
        );
    }
}

fn fastest_peer(costs: &[Option<Cost>]) -> Option<Cost> {
    costs[1..].iter().flatten().copied().min_by(|a, b| a.seconds.total_cmp(&b.seconds))
}
