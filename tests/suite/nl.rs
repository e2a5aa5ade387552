//! Reading `.nl` files and writing `.sol` files.

use karush::nl::NlFile;
use karush::{Problem, Settings, Solution};

use crate::support::{assert_all_near, assert_near, assert_refused};

/// Maximise `x + y` subject to `d <= 2` and `x <= 9`, where `d = x² + y²` is a defined variable.
pub const DISC: &str = "g3 1 1 0 # a comment
 2 1 1 0 0
 1 0
 0 0
 2 0 0
 0 0 0 1
 0 0 0 0 0
 2 2
 0 0
 0 1 0 0 0
V2 0 0
o0
o5
v0
n2
o2
v1
v1
C0
v2
O0 1
n0
d1
0 0.4
x1
0 0.5
r
1 2
b
1 9
3
k1
1
J0 2
0 0
1 0
G0 2
0 1
1 1
";

fn solve(file: &mut NlFile) -> Solution {
    karush::solve(&mut file.problem, &Settings::default()).unwrap()
}

#[track_caller]
fn assert_is_disc(bytes: &[u8]) {
    let solution = solve(&mut NlFile::parse(bytes).unwrap());
    assert_all_near(solution.x(), &[1.0, 1.0], 1e-7);
    assert_near(solution.shadow_price("c[0]").unwrap(), 0.5, 1e-7);
}

#[test]
fn text_as_editors_save_it() {
    assert_is_disc(DISC.as_bytes());
    assert_is_disc(format!("\u{feff}{}", DISC.replace('\n', "\r\n")).as_bytes());
    assert_is_disc(DISC.replace('\n', " \n\n").replace(' ', "\t").trim_end().as_bytes());
}

/// [`DISC`] in binary form.
pub fn binary_disc(big_endian: bool) -> Vec<u8> {
    // A key, and its fields: `i` for an integer and `d` for a real.
    let body = "V i2 i0 i0 o i0 o i5 v i0 n d2 o i2 v i1 v i1 C i0 v i2 O i0 i1 n d0 r 1 d2 \
                b 1 d9 3 J i0 i2 i0 d0 i1 d0 G i0 i2 i0 d1 i1 d1";
    let arithmetic = if big_endian { " 0 0 2 1\n" } else { " 0 0 1 1\n" };
    let header = DISC[..DISC.find("V2").unwrap()].replace(" 0 0 0 1\n", arithmetic);
    let mut bytes = header.replacen('g', "b", 1).into_bytes();
    for word in body.split_whitespace() {
        let mut field = match word.split_at(1) {
            (key, "") => key.as_bytes().to_vec(),
            ("i", number) => number.parse::<i32>().unwrap().to_le_bytes().to_vec(),
            (_, number) => number.parse::<f64>().unwrap().to_le_bytes().to_vec(),
        };
        if big_endian {
            field.reverse();
        }
        bytes.extend(field);
    }
    bytes
}

#[test]
fn binary_in_both_byte_orders() {
    assert_is_disc(&binary_disc(false));
    assert_is_disc(&binary_disc(true));
}

#[test]
fn starts_and_initial_duals_are_read() {
    let structure = NlFile::parse(DISC.as_bytes()).unwrap().problem.structure();
    assert_eq!((structure.start, structure.start_shadow_prices), (vec![0.5, 0.0], Some(vec![0.4])));
}

#[test]
fn the_branch_not_taken_may_be_undefined() {
    // The objective gains `if x > −5 then 0 else log(−5 − x)`.
    let branch = "O0 1\no35\no29\nv0\nn-5\nn0\no43\no1\nn-5\nv0\n";
    assert_is_disc(DISC.replace("O0 1\nn0\n", branch).as_bytes());
}

#[test]
fn what_cannot_be_solved_is_refused_with_the_reason() {
    let changes = [
        (" 0 0 0 0 0\n 2 2", " 0 1 0 0 0\n 2 2", "integer"),
        ("V2 0 0", "F0 1 -1 bessel\nV2 0 0", "`bessel`"),
        ("o5\n", "o57\n", "round"),
        ("n2\n", "n2x\n", "line 15"),
        ("v0\n", "v7\n", "no variable 7"),
        ("G0 2\n", "J0 1\n0 3\nG0 2\n", "repeats one for constraint 0"),
        (" 2 1 1 0 0", " 2000000000 1 1 0 0", "promises more"),
    ];
    for (from, to, reason) in changes {
        assert_refused(NlFile::parse(DISC.replacen(from, to, 1).as_bytes()), &[reason]);
    }
}

#[test]
fn every_truncation_is_refused() {
    for length in 0..DISC.len() - 1 {
        assert!(NlFile::parse(&DISC.as_bytes()[..length]).is_err(), "accepted {length} bytes");
    }
}

#[test]
fn names_are_read_and_the_answer_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("disc.nl"), DISC.replace("1 9\n", "1 0.6\n").replace("1 2\n", "1 1\n"))
        .unwrap();
    std::fs::write(path("disc.col"), "\u{feff}débit\r\ny\r\n").unwrap();
    std::fs::write(path("disc.row"), "disc\nprofit\n").unwrap();
    let mut file = NlFile::read(path("disc.nl")).unwrap();
    let solution = solve(&mut file);
    assert_near(solution.value("débit").unwrap(), 0.6, 1e-7);

    file.write_sol(path("disc.sol"), &solution).unwrap();
    let text = std::fs::read_to_string(path("disc.sol")).unwrap();
    let (numbers, suffixes) = text.split_once("objno 0 0\n").unwrap();
    let numbers: Vec<f64> = numbers.lines().filter_map(|line| line.parse().ok()).collect();
    assert_all_near(&numbers, &[3.0, 1.0, 1.0, 0.0, 1.0, 1.0, 2.0, 2.0, 0.625, 0.6, 0.8], 1e-7);
    let price = suffixes.split_once("zU_out\n0 ").unwrap().1.lines().next().unwrap();
    assert_near(price.parse().unwrap(), 0.25, 1e-7);
}

#[test]
fn bound_multipliers_are_read_from_suffixes() {
    let prices = |suffixes: &str| {
        let text = DISC.replacen("V2", &format!("{suffixes}V2"), 1);
        NlFile::parse(text.as_bytes()).map(|file| file.problem.structure().start_bound_prices)
    };
    for prefix in ["", "ipopt_"] {
        let suffixes = format!("S4 2 {prefix}zL_in\n0 0.5\n1 2\nS0 1 {prefix}zU_in\n0 -3\n");
        assert_eq!(prices(&suffixes).unwrap(), Some(vec![-2.5, 2.0]));
    }
    assert_eq!(prices("S4 1 scaling_factor\n0 2\nS5 1 zL_in\n0 2\n").unwrap(), None);
    assert_refused(prices("S4 1 zL_in\n2 1\n"), &["no variable 2"]);
}

#[cfg(unix)]
#[test]
fn an_answer_replaces_a_file_as_a_plain_write_would() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let mode = |name: &str| std::fs::metadata(path(name)).unwrap().permissions().mode();
    let mut file = NlFile::parse(DISC.as_bytes()).unwrap();
    let solution = solve(&mut file);

    std::fs::write(path("plain"), "").unwrap();
    file.write_sol(path("new.sol"), &solution).unwrap();
    assert_eq!(mode("new.sol"), mode("plain"));

    std::fs::set_permissions(path("plain"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink(path("plain"), path("link.sol")).unwrap();
    file.write_sol(path("link.sol"), &solution).unwrap();
    assert!(std::fs::read_to_string(path("plain")).unwrap().contains("objno 0 0"));
    assert_eq!(mode("plain") & 0o777, 0o640);
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}
