//! The properties that define each quasi-Newton update.

use karush::curvature::{Dense, Limited, Update};
use proptest::prelude::*;

use crate::support::{assert_all_near, assert_refused, inner, seeded, uniform_vector};

const UPDATES: [Update; 4] = [Update::Bfgs, Update::Dfp, Update::Broyden(0.3), Update::Sr1];

/// Random steps, and the changes that they make in the gradient of a quadratic, with its Hessian.
fn quadratic(
    seed: u64,
    n: usize,
    steps: usize,
    diagonal: f64,
) -> (Vec<[Vec<f64>; 2]>, Vec<Vec<f64>>) {
    let random = &mut fastrand::Rng::with_seed(seed);
    let root: Vec<_> = (0..n).map(|_| uniform_vector(random, n, -1.0, 1.0)).collect();
    let entry = |i: usize, j: usize| inner(&root[i], &root[j]) + diagonal * f64::from(i == j);
    let hessian: Vec<Vec<f64>> = (0..n).map(|i| (0..n).map(|j| entry(i, j)).collect()).collect();
    let pair = |_| {
        let step = uniform_vector(random, n, -1.0, 1.0);
        let change = hessian.iter().map(|row| inner(row, &step)).collect();
        [step, change]
    };
    ((0..steps).map(pair).collect(), hessian)
}

fn times(matrix: &Dense, vector: &[f64]) -> Vec<f64> {
    let mut out = vec![0.0; vector.len()];
    matrix.times(vector, &mut out);
    out
}

/// The Hessian and the inverse that an update makes of the pairs.
fn learnt(update: Update, pairs: &[[Vec<f64>; 2]]) -> [Dense; 2] {
    let [mut hessian, mut inverse] = [(); 2].map(|()| Dense::identity(pairs[0][0].len()).unwrap());
    for [step, change] in pairs {
        hessian.update_hessian(update, step, change);
        inverse.update_inverse(update, step, change);
    }
    [hessian, inverse]
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_update_satisfies_the_secant_equation(seed: u64, n in 3..9usize) {
        let (pairs, _) = quadratic(seed, n, 3, 1.0);
        let [step, change] = &pairs[2];
        for update in UPDATES {
            let [hessian, inverse] = learnt(update, &pairs);
            assert_all_near(&times(&hessian, step), change, 1e-8);
            assert_all_near(&times(&inverse, change), step, 1e-8);
        }
    }

    #[test]
    fn the_two_forms_stay_inverses(seed: u64, n in 5..9usize) {
        let (pairs, _) = quadratic(seed, n, 5, 2.0);
        let probe = &pairs[4][0];
        for update in [Update::Bfgs, Update::Dfp, Update::Sr1] {
            let [hessian, inverse] = learnt(update, &pairs[..4]);
            assert_all_near(&times(&inverse, &times(&hessian, probe)), probe, 1e-7);
        }
    }

    #[test]
    fn updates_of_rank_two_stay_positive_definite(seed: u64, n in 2..9usize) {
        // The quadratic is indefinite, so some steps must be skipped.
        let (pairs, _) = quadratic(seed, n, 20, -1.0);
        for update in &UPDATES[..3] {
            for matrix in learnt(*update, &pairs[..4]) {
                assert!(pairs.iter().all(|[probe, _]| inner(probe, &times(&matrix, probe)) > 0.0));
            }
        }
    }

    #[test]
    fn the_broyden_family_mixes_dfp_and_bfgs(seed: u64, share in prop_oneof![Just(0.0), Just(1.0), 0.0..1.0]) {
        let (pairs, _) = quadratic(seed, 4, 1, 1.0);
        let [dfp, bfgs, mixed] = [Update::Dfp, Update::Bfgs, Update::Broyden(share)].map(|update| learnt(update, &pairs));
        for i in 0..4 {
            let both = dfp[1].row(i).iter().zip(bfgs[1].row(i));
            let expected: Vec<f64> = both.map(|(a, b)| share * a + (1.0 - share) * b).collect();
            assert_all_near(mixed[1].row(i), &expected, 1e-12);
        }
    }

    #[test]
    fn sr1_recovers_an_indefinite_hessian_in_n_steps(seed: u64, n in 1..7usize) {
        let (pairs, hessian) = quadratic(seed, n, n, -1.0);
        let [found, _] = learnt(Update::Sr1, &pairs);
        (0..n).for_each(|i| assert_all_near(found.row(i), &hessian[i], 1e-6));
    }

    #[test]
    fn lbfgs_is_bfgs_on_the_pairs_that_it_keeps(seed: u64, n in 2..12usize, memory in 1..8usize) {
        let (pairs, _) = quadratic(seed, n, 7, 1.0);
        let (mut limited, mut found) = (Limited::new(memory).unwrap(), vec![0.0; n]);
        for (k, [step, change]) in pairs[..6].iter().enumerate() {
            assert!(limited.update(step, change));
            if k % 3 > 0 {
                limited.scale = 1.0;
                limited.inverse_times(&pairs[6][0], &mut found);
                let [_, inverse] = learnt(Update::Bfgs, &pairs[(k + 1).saturating_sub(memory)..=k]);
                assert_all_near(&found, &times(&inverse, &pairs[6][0]), 1e-10);
            }
        }
    }
}

/// The two-loop recursion, as the textbooks give it.
fn two_loops(pairs: &[[Vec<f64>; 2]], scale: f64, vector: &[f64]) -> Vec<f64> {
    let Some(([step, change], older)) = pairs.split_last() else {
        return vector.iter().map(|value| scale * value).collect();
    };
    let plus = |a: &[f64], weight: f64, b: &[f64]| {
        Vec::from_iter(a.iter().zip(b).map(|(a, b)| a + weight * b))
    };
    let alpha = inner(step, vector) / inner(step, change);
    let inside = two_loops(older, scale, &plus(vector, -alpha, change));
    plus(&inside, alpha - inner(change, &inside) / inner(step, change), step)
}

#[test]
fn lbfgs_follows_the_recursion_at_any_length_memory_and_size_of_step() {
    let random = &mut fastrand::Rng::with_seed(1);
    for (n, memory, tolerance) in [(37, 30, 1e-10), (2051, 3, 1e-10), (5003, 13, 1e-5)] {
        let (mut limited, mut pairs, mut found) =
            (Limited::new(memory).unwrap(), Vec::new(), vec![0.0; n]);
        let curvatures = uniform_vector(random, n, 1.0, 10.0);
        for k in 0..2 * memory + 1 {
            let size = [1e-60, 1.0, 1e60][k % 3];
            let step = uniform_vector(random, n, -size, size);
            let change: Vec<f64> = step.iter().zip(&curvatures).map(|(s, c)| s * c).collect();
            assert!(limited.update(&step, &change));
            pairs.push([step, change]);
            let vector = uniform_vector(random, n, -1.0, 1.0);
            limited.inverse_times(&vector, &mut found);
            let kept = &pairs[pairs.len().saturating_sub(memory)..];
            assert_all_near(&found, &two_loops(kept, limited.scale, &vector), tolerance);
        }
    }
}

#[test]
fn the_formulas_give_the_matrices_worked_by_hand() {
    let pairs = [[vec![1.0, 0.0], vec![2.0, 1.0]]];
    assert_all_near(learnt(Update::Bfgs, &pairs)[0].row(1), &[1.0, 1.5], 1e-15);
    assert_all_near(learnt(Update::Dfp, &pairs)[1].row(1), &[-0.4, 0.8], 1e-15);
    assert_all_near(learnt(Update::Sr1, &pairs)[0].row(1), &[1.0, 2.0], 1e-15);
}

#[test]
fn a_huge_dense_matrix_is_refused_in_favour_of_lbfgs() {
    assert_refused(Dense::identity(1_000_000), &["dense", "L-BFGS"]);
}
