//! Problems as text.

use karush::{Bounds, Model, Problem};

use crate::support::{assert_near, assert_refused, optimum};

/// The objective, at x = 2 and y = 3.
fn value(formula: &str) -> f64 {
    let mut problem =
        Model::parse(&format!("variables x, y\nmin {formula}")).unwrap().compile().unwrap();
    problem.values(&[2.0, 3.0], &mut []).unwrap()
}

#[test]
fn formulas_are_read_as_people_write_them() {
    let e = std::f64::consts::E;
    for (formula, expected) in [
        ("2x + 3 y", 13.0),
        ("x² + x^2 + x**2 + x^{2}", 16.0),
        ("−x² – y", -7.0),
        ("2^-x + x⁻¹ + 2^x^y", 256.75),
        ("x^2y + x²y + x y + x(y + 1)", 38.0),
        ("(x + 1)(y − 1) × 2 ÷ 4·x", 6.0),
        ("|x − y| + 2|−x||y| + ||x − y| − 4|", 16.0),
        ("½x² + 1/2 y + x/2/4", 3.75),
        ("e⁻ˣ + e^(x − y) + 2e^x", e.powi(-2) + 1.0 / e + 2.0 * e * e),
        ("1e2x + 2.5E−1 + .5", 200.75),
        ("x ln x + LOG(y) + log2 x", 2.0 * 2f64.ln() + 3f64.ln() + 1.0),
        ("sin²x + cos^2(x) + √(x + 2) + sqrt y²", 6.0),
        ("max(x, y, 1) − min(x, y) + norm(y, 2x)", 6.0),
        ("πx − pi x", 0.0),
        ("f(x, y) = x\n + y\n − 1", 4.0),
        ("z = a x +\n u where a = 5, u = a y", 25.0),
    ] {
        assert_near(value(formula), expected, 1e-14);
    }
}

#[test]
fn one_problem_in_many_hands() {
    for text in [
        "maximise  ln(x) + 3 ln(y)\nsubject to\n  budget: 2x + y ≤ 16\n  x, y ≥ 0",
        "\u{feff}# Utility\r\nMaximize: ln x + 3 ln y // Cobb–Douglas\r\n\r\nS.T.\r\n\t16 >= 2x + y,\r\n0 <= x, y.\r\n",
        "max log(x)+3*log(y) s.t. 2*x+y=<16 and x>0, y>0",
        "m = 16\nmax\n ln(x)\n + 3 ln(y)\nst\n −2x\n − y ≥ −m\nbounds\n x, y in [0, ∞)\nend",
        "var y >= 0, x >= 0; param p = 2; max u: ln(x y³); total cost: 0 < p x + y < 16; start at x = 1, y = 2",
        "max ln x + 3 ln y such that 0 ≤ x ≤ y ≤ 16 − 2x",
    ] {
        let solution = optimum(&Model::parse(text).unwrap());
        assert_near(solution.value("x").unwrap(), 2.0, 1e-6);
        assert_near(solution.value("y").unwrap(), 12.0, 1e-6);
    }
}

#[test]
fn names_bounds_and_order() {
    let text = "min x10 + x₂ + c1 + e + w[1, 2]\nx10 >= 1\nx10 <= 4\nfloor: x2 >= 0\nc1 = 3\ne >= 0\npair: c1, e <= 9";
    let structure = Model::parse(text).unwrap().compile().unwrap().structure();
    assert_eq!(Vec::from_iter(structure.variable_names.iter()), ["c1", "e", "w[1,2]", "x2", "x10"]);
    assert_eq!(
        Vec::from_iter(structure.constraint_names.iter()),
        ["floor", "c2", "pair[0]", "pair[1]"]
    );
    assert_eq!(structure.variables[3..], [Bounds::FREE, Bounds::new(1.0, 4.0)]);
}

#[test]
fn ambiguities_and_slips_are_placed() {
    for (text, column, cause) in [
        ("1/2x >= 1", 4, "above or below"),
        ("x/y y >= 1", 5, "above or below"),
        ("xy >= 1", 1, "one name or `x y`"),
        ("lnx >= 1", 1, "one name or `ln x`"),
        ("x <= 1,5", 6, "decimals, thousands or a list"),
        ("x <= 1 000", 8, "needs an operator"),
        ("e^2x <= 4", 4, "in the exponent"),
        ("x^1/2 <= 4", 4, "in the exponent"),
        ("ln 2x <= 4", 5, "inside the function"),
        ("sin^-1 x <= 1", 1, "inverse"),
        ("x + e <= 4", 5, "Euler"),
        ("0 <= x, y <= 1", 7, "all these names"),
        ("0 <= x >= y", 8, "one way"),
        ("sqr(x) <= 4", 1, "nearest is `sqrt`"),
        ("(x + y <= 4", 1, "never closed"),
        ("x + y) <= 4", 6, "never opened"),
        ("x + over <= 4", 5, "`over` is a keyword"),
        ("x <= with", 6, "`with` is a keyword"),
        ("x + y", 6, "needs `≤`"),
        ("x ≠ y", 3, "differ"),
        ("x <= 5%", 7, "`%`"),
        ("max y", 1, "second objective"),
        ("x: x >= 1", 1, "used twice"),
        ("start w = 1", 7, "not a variable"),
        ("let a = a + 1", 5, "before that is defined"),
        ("integer x", 1, "continuous"),
        ("x <= ln(-1)", 1, "undefined"),
    ] {
        let place = format!("line 3, column {column}:");
        assert_refused(
            Model::parse(&format!("min x + y\r\ns.t. y >= 0\r\n{text}")),
            &[&place, cause, text],
        );
    }
    assert_refused(Model::parse("# nothing\n"), &["no problem"]);
}

#[test]
fn limits_are_refused_and_long_sums_are_not() {
    for open in ["(", "-", "ln ", "x^", "|"] {
        assert_refused(Model::parse(&format!("min {}x", open.repeat(100_000))), &["100 deep"]);
    }
    assert_refused(Model::parse(&" ".repeat(17 << 20)), &["16 MiB"]);
    let terms = Vec::from_iter((0..20_000).map(|k| format!("(x{k} - 1)^2")));
    let text = Model::parse(&format!("min {}", terms.join("\n+ "))).unwrap().to_string();
    assert!(text.contains(&terms.join(" + ")));
}

#[test]
fn odd_names_matrices_and_recurrences_are_written_so_that_they_read_back() {
    let model = Model::new();
    let odd = ["a \"b\"\\\n", "min", "e", "xy", "x", "y", "t1", "st", "x₁", ""]
        .map(|name| model.variable(name).bounds(1.0..));
    let mut level = *odd[0];
    for _ in 0..300 {
        level = (level + level.sin()).tanh();
    }
    let w = model.variables("w", 2);
    model.minimize(level + karush::sum(odd) + karush::quad_form(&w, [[2.0, 1.0], [1.0, 2.0]]));
    model.constraint("start", w.sum().eq(model.parameter("where", 2.0)));
    let copy = Model::parse(&model.to_string()).unwrap();
    assert_eq!(copy.to_string(), model.to_string());
    assert_near(optimum(&copy).objective(), optimum(&model).objective(), 1e-9);
    assert_near(optimum(&copy).shadow_price("start").unwrap(), 6.0, 1e-6);
}
