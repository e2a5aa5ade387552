//! Problems with planted answers, restated in other units, from another origin and in another order.

use fastrand::Rng;
use karush::{Expr, Model, Status, kkt, sum};
use proptest::prelude::*;

use crate::support::{inner, seeded};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// A strictly convex objective, with an exponential in it, and rows that bind at a planted point.
    Convex,
    /// The farthest corner of a box, from its centre.
    Concave,
    /// The convex problem, with a row that contradicts the sum of the others.
    Infeasible,
    /// One more variable, which only loosens the rows and lowers the objective.
    Unbounded,
}

/// Variable `j` is stated as `unit[j] · (x[j] + shift)`. Powers of two keep a contradiction exact.
struct Restatement {
    units: Vec<f64>,
    shift: f64,
    order: Vec<usize>,
    random: Rng,
}

impl Restatement {
    fn new(n: usize, seed: u64, largest_shift: i32) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut order: Vec<usize> = (0..n).collect();
        random.shuffle(&mut order);
        let units = (0..n).map(|_| 2.0f64.powi(random.i32(-30..=30))).collect();
        let shift = if random.bool() { 2.0f64.powi(random.i32(5..=largest_shift)) } else { 0.0 };
        Self { units, shift, order, random }
    }

    fn factor(&mut self) -> f64 {
        2.0f64.powi(self.random.i32(-30..=30))
    }

    fn stated(&self, j: usize, x: f64) -> f64 {
        self.units[j] * (x + self.shift)
    }

    fn point(&self, x: &[f64]) -> Vec<f64> {
        self.order.iter().map(|&j| self.stated(j, x[j])).collect()
    }
}

/// States the problem, and gives its variables in the planted units with the planted point.
fn state<'m>(
    model: &'m Model,
    kind: Kind,
    seed: u64,
    change: &mut Restatement,
) -> (Vec<Expr<'m>>, Vec<f64>) {
    let (n, random) = (change.order.len(), &mut Rng::with_seed(seed));
    let mut integers = |low: i32, high: i32| -> Vec<f64> {
        (0..n).map(|_| random.i32(low..=high).into()).collect()
    };
    let (best, weights) = (integers(1, 5), integers(1, 4));
    let mut declared = Vec::new();
    for &j in &change.order {
        let reach = if kind == Kind::Concave { best[j] } else { f64::INFINITY };
        let variable = model
            .variable(format!("x{j}"))
            .bounds(change.stated(j, -reach)..=change.stated(j, reach));
        declared.push((j, variable.start(change.stated(j, 0.0)) / change.units[j] - change.shift));
    }
    declared.sort_by_key(|&(j, _)| j);
    let x: Vec<Expr> = declared.into_iter().map(|(_, x)| x).collect();
    let form = |slopes: &[f64]| sum(x.iter().zip(slopes).map(|(&x, &slope)| slope * x));
    let (weight, offset) = (change.factor(), if change.shift > 0.0 { 1e6 } else { 0.0 });
    if kind == Kind::Concave {
        model.maximize(
            weight * (offset + sum(x.iter().zip(&weights).map(|(x, &w)| w * x.square()))),
        );
        return (x, best);
    }

    let spare =
        (kind == Kind::Unbounded).then(|| model.variable("spare").bounds(0.0..) * change.factor());
    let (mut pull, mut total, mut limit) = (vec![0.0; n], vec![0.0; n], 0.0);
    for i in 0..n - 1 {
        let mut slopes = integers(-3, 3);
        slopes[i] = 4.0 * n as f64;
        let (price, factor) = (integers(0, 3)[0], change.factor());
        let bound = inner(&slopes, &best) + f64::from(price == 0.0);
        let row = spare.map_or(form(&slopes), |spare| form(&slopes) - spare);
        model.constraint(format!("c{i}"), (factor * row).le(factor * bound));
        for j in 0..n {
            (pull[j], total[j]) = (pull[j] + price * slopes[j], total[j] + slopes[j]);
        }
        limit += bound;
    }
    if kind == Kind::Infeasible {
        let factor = change.factor();
        model.constraint("too much", (factor * form(&total)).ge(factor * (limit + 1.0)));
    }
    let away: Vec<Expr> = x.iter().zip(&best).map(|(&x, &best)| x - best).collect();
    let bowl = sum(away.iter().zip(&weights).map(|(d, &w)| w * d.square())) + away[0].exp()
        - away[0]
        - form(&pull);
    model.minimize(weight * (offset + spare.map_or(bowl, |spare| bowl - spare)));
    (x, best)
}

fn kinds() -> impl Strategy<Value = Kind> {
    prop::sample::select(vec![Kind::Convex, Kind::Concave, Kind::Infeasible, Kind::Unbounded])
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_solve_finds_the_planted_answer(kind in kinds(), n in 2..7usize, seed: u64) {
        let model = Model::new();
        let (x, best) = state(&model, kind, seed, &mut Restatement::new(n, seed, 16));
        let solution = model.solve().unwrap();
        let expected = match kind {
            Kind::Convex | Kind::Concave => Status::Optimal,
            Kind::Infeasible => Status::Infeasible,
            Kind::Unbounded => Status::Unbounded,
        };
        prop_assert_eq!(solution.status(), expected, "{}", solution);
        for (x, best) in x.iter().zip(best).filter(|_| solution.is_optimal()) {
            let found = model.evaluate(x, &solution).unwrap();
            let found = if kind == Kind::Concave { found.abs() } else { found };
            prop_assert!((found - best).abs() < 1e-5, "{} for {}: {}", found, best, solution);
        }
    }

    #[test]
    fn verify_passes_the_planted_point_and_no_other(n in 2..7usize, seed: u64) {
        let (model, change) = (Model::new(), &mut Restatement::new(n, seed, 10));
        let (_, mut best) = state(&model, Kind::Convex, seed, change);
        let verify = |x: &[f64]| kkt::verify(&mut model.compile().unwrap(), &change.point(x), None).unwrap();
        prop_assert!(verify(&best).is_kkt_point(), "{}", verify(&best));
        best[seed as usize % n] -= 0.5;
        prop_assert!(!verify(&best).is_kkt_point(), "{}", verify(&best));
    }
}
