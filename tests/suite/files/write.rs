//! Writing `.nl` files.

use karush::nl::NlFile;
use karush::{CompiledProblem, Expr, Model, Problem, Settings, Solution, sum};
use proptest::prelude::*;

use super::random_model::random_model;
use crate::support::{assert_near, assert_refused, seeded};

/// The file's text, and the problem that it is read as.
fn round_trip(model: &Model) -> (String, CompiledProblem) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.nl");
    model.write_nl(&path).unwrap();
    (std::fs::read_to_string(&path).unwrap(), NlFile::read(&path).unwrap().problem)
}

fn header_line(text: &str, line: usize) -> &str {
    text.lines().nth(line).unwrap().split('#').next().unwrap().trim()
}

/// The start as a solution, in which things can be looked up by name.
fn at_start(problem: &mut CompiledProblem) -> Option<Solution> {
    let stop = |_: &karush::Iteration| std::ops::ControlFlow::Break(());
    karush::solve_observed(problem, &Settings::default(), stop).ok()
}

#[test]
fn nonlinear_variables_and_constraints_come_first() {
    let model = Model::new();
    let [linear, objective, constraint, both] =
        ["linear", "objective only", "constraint only", "both"].map(|name| model.variable(name));
    let shared = both.exp();
    model.maximize(5.0 + linear + constraint - objective.square() - shared);
    model.constraint("objective", (linear + objective - both + 1.0).between(0.0, 3.0));
    model.constraint("curved", (constraint.square() + shared + 2.0 * (linear - objective)).eq(4.0));

    let folder = tempfile::tempdir().unwrap();
    model.write_nl(folder.path().join("m.nl")).unwrap();
    let read = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(read("m.col"), "both\nconstraint only\nobjective only\nlinear\n");
    assert_eq!(read("m.row"), "curved\nobjective\nobjective_\n");
    let text = read("m.nl");
    let header = [1, 2, 4, 7, 9].map(|line| header_line(&text, line));
    assert_eq!(header, ["4 2 1 1 1", "1 1", "2 3 1", "7 4", "1 0 0 0 0"]);
    assert!(text.contains("\nk3\n2\n3\n5\n"), "{text}");
}

#[test]
fn sharing_and_depth_leave_the_file_in_proportion() {
    const TERMS: usize = 100_000;
    let model = Model::new();
    let x = model.variable("x").start(0.25);
    // Written as a tree, this would have 2⁶⁰ leaves.
    let doubled = (0..60).fold(Expr::from(x), |e, _| e.sin() + 0.5 * e.cos());
    model.minimize(doubled + sum((0..TERMS).map(|k| (x + k as f64).sin())).square());
    let (text, mut problem) = round_trip(&model);
    assert!(text.len() < 30 * TERMS && text.contains(&format!("o54\n{TERMS}\n")));
    let expected = model.compile().unwrap().values(&[0.25], &mut []).unwrap();
    assert_near(problem.values(&[0.25], &mut []).unwrap(), expected, 1e-9);
}

#[test]
fn what_a_file_cannot_hold_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let model = Model::new();
    let x = model.variable("two\nlines");
    assert_refused(model.write_nl(folder.path().join("m.nl")), &["two\\nlines"]);
    x.bounds(karush::Bounds::new(2.0, 1.0));
    assert_refused(model.write_nl(folder.path().join("m.nl")), &["above the upper"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_written_model_has_the_same_functions(seed: u64) {
        let model = random_model(&mut fastrand::Rng::with_seed(seed));
        let (read, original) = (at_start(&mut round_trip(&model).1), at_start(&mut model.compile().unwrap()));
        let (Some(read), Some(original)) = (read, original) else { return Ok(()) };
        let x: Vec<_> = read.variable_names().map(|name| original.value(name).unwrap()).collect();
        let mut problem = round_trip(&model).1;
        let limits = problem.structure().constraints;
        let mut values = vec![0.0; limits.len()];
        assert_near(problem.values(&x, &mut values).unwrap(), original.objective(), 1e-9);
        for ((name, value), bounds) in read.constraint_names().zip(values).zip(limits) {
            // A constant may have moved into the bounds.
            assert_near(bounds.slack(value).min(1e9), original.slack(name).unwrap().min(1e9), 1e-9);
        }
        for name in original.variable_names() {
            prop_assert_eq!(read.entry(&name).unwrap().bounds, original.entry(&name).unwrap().bounds);
        }
    }
}

#[test]
fn a_sum_that_all_rows_share_is_as_sparse_when_read_back() {
    let (model, n) = (Model::new(), 300);
    let x = model.variables("x", n);
    let mean = sum(&x) / n as f64;
    model.minimize(sum((0..n).map(|j| (x[j] - (j % 5) as f64).square())));
    (0..n).for_each(|j| _ = model.constraint(format!("c{j}"), (x[j] - mean).square().le(1.0)));
    let mut problem = round_trip(&model).1;
    let mut solution = None;
    let used = allocation_counter::measure(|| {
        solution = karush::solve(&mut problem, &Settings::default()).ok();
    });
    assert_near(solution.unwrap().objective(), 120.0, 1e-6);
    // A dense Jacobian would take this much in each of a dozen copies.
    assert!(used.bytes_max < 4 * 8 * (n * n) as u64, "{used:?}");
}
