//! Igniting a stirred tank and holding it at an unstable point, without overheating it.
//!
//! Each stage has a concentration, a temperature and a flow of coolant, all without dimension.

use karush::{Model, sum};

const INTERVAL: f64 = 0.5;
const GOAL: [f64; 3] = [0.2632, 0.6519, 0.7583];
const MAX_TEMPERATURE: f64 = 0.67;
pub const FIRST_STATE: [f64; 2] = [0.9, 0.55];

/// Euler's rule, for numbers and for expressions.
macro_rules! next {
    ($c:expr, $t:expr, $u:expr) => {{
        let reaction = 300.0 * (-5.0 / $t).exp() * $c;
        let cooling = 0.117 * $u * ($t - 0.3816);
        [
            $c + INTERVAL * ((1.0 - $c) / 20.0 - reaction),
            $t + INTERVAL * ((0.3947 - $t) / 20.0 + reaction - cooling),
        ]
    }};
}

pub fn advance(stage: &[f64]) -> [f64; 2] {
    next!(stage[0], stage[1], stage[2])
}

/// Its parameters `state[0]` and `state[1]` are where it begins.
pub fn model(stages: usize, state: [f64; 2]) -> Model {
    let model = Model::new();
    let x = model.variables("x", 3 * stages).start(GOAL.repeat(stages));
    let state = model.parameters("state", state);
    x.chunks(3).for_each(|stage| _ = stage[2].bounds(0.0..=2.5));
    x.chunks(3).skip(1).for_each(|stage| _ = stage[1].bounds(0.3..=MAX_TEMPERATURE));
    let misses = x.iter().zip(GOAL.into_iter().zip([1.0, 1.0, 0.01]).cycle());
    model.minimize(sum(misses.map(|(x, (goal, weight))| weight * (x - goal).square())));
    model.constraints("begin", [x[0].eq(state[0]), x[1].eq(state[1])]);
    let links = x.windows(5).step_by(3).flat_map(|x| {
        let [concentration, temperature] = next!(x[0], x[1], x[2]);
        [x[3].eq(concentration), x[4].eq(temperature)]
    });
    model.constraints("link", links);
    model
}
