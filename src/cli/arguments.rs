//! What the command line asks for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{ArgAction, Args, Parser, Subcommand};

use super::ampl::Call;
use super::output::Form;
use super::teaching::{Drawing, Working};
use super::{ipopt, options};

const USAGE: &str = "karush solve MODEL [KEY=VALUE]... [OPTIONS]
       karush verify MODEL POINT [KEY=VALUE]... [OPTIONS]
       karush derive|dual|plot MODEL [OPTIONS]
       karush STUB[.nl] -AMPL [KEY=VALUE]...";

const EXAMPLES: &str = "\
Examples:
  karush solve model.nl
  karush solve model.mps tol=1e-10 max_time=60 --json
  karush verify model.nl model.sol
  karush verify model.kkt x=2 y=12
  karush dual model.kkt --latex
  karush plot model.kkt --figure dual -o dual.svg
  karush model -AMPL        as AMPL and Pyomo run it: reads model.nl and $karush_options,
                            and writes model.sol";

const SOLVE_STATUS: &str = "\
Exit status of `solve`: 0 optimal, 1 any other outcome, 2 bad input.
Ctrl-C ends a solve with the best point so far.";

const VERIFY_STATUS: &str = "\
Exit status of `verify`: 0 a KKT point, 1 not one (or, with --prove, no proof), 2 bad input.";

/// Solves smooth constrained problems, and verifies any solver's answer.
#[derive(Parser)]
#[command(name = "karush", version, disable_version_flag = true, override_usage = USAGE)]
#[command(after_help = format!("{}\n\n{SOLVE_STATUS}\n{VERIFY_STATUS}\n\n{EXAMPLES}", options::HELP))]
struct Arguments {
    #[command(subcommand)]
    command: Request,
    /// Print version
    #[arg(short = 'v', long, action = ArgAction::Version)]
    version: (),
}

#[derive(Subcommand)]
pub enum Request {
    /// Solve a model and print the answer
    #[command(after_help = format!("{}\n\n{SOLVE_STATUS}", options::HELP))]
    Solve(Solve),
    /// Check whether a point satisfies the KKT conditions, and what kind of point it is
    #[command(after_help = VERIFY_STATUS)]
    Verify(Verify),
    /// Work through a small model's KKT conditions, case by case
    Derive(Working),
    /// Work out a small model's dual, as a formula where there is one
    Dual(Working),
    /// Draw a small model, as SVG
    Plot(Drawing),
    #[command(skip)]
    Ampl(Call),
    #[command(skip)]
    Print(String),
}

#[derive(Args)]
pub struct Solve {
    /// A .kkt, .mps or .qps file; or an AMPL .nl file, with names from the .col and .row files beside it
    pub model: PathBuf,
    /// Settings, listed below
    #[arg(value_name = "KEY=VALUE")]
    pub settings: Vec<String>,
    #[command(flatten)]
    pub form: Form,
    /// Also write the answer to an .nl model as an AMPL .sol file
    #[arg(long, value_name = "FILE")]
    pub sol: Option<PathBuf>,
}

#[derive(Args)]
pub struct Verify {
    /// A .kkt, .mps or .qps file; or an AMPL .nl file, with names from the .col and .row files beside it
    pub model: PathBuf,
    /// A solver's solution file, JSON, `name value` lines, or an array of numbers; or the values, as in x=2 y=12
    pub point: PathBuf,
    /// tol, the largest relative residual of a KKT point [default: 1e-6]; and the reader's settings
    #[arg(value_name = "KEY=VALUE")]
    pub settings: Vec<String>,
    /// Also prove that a tiny box near the point holds exactly one KKT point, rounding included
    #[arg(long)]
    pub prove: bool,
    #[command(flatten)]
    pub form: Form,
}

impl Request {
    /// Exits after printing help, the version or a usage error.
    pub fn parse(mut words: Vec<OsString>) -> Self {
        // The AMPL protocol's words are no options that clap can express.
        match words.get(1).and_then(|word| word.to_str()) {
            Some("-=") => return Self::Print(options::HELP.into()),
            Some("--version")
                if Path::new(&words[0]).file_stem().is_some_and(|name| name == "ipopt") =>
            {
                return Self::Print(format!("{} of karush {}", ipopt::INTERFACE, crate::VERSION));
            }
            Some("-?") => words[1] = "--help".into(),
            _ => {}
        }
        let is_subcommand = |word: &str| word == "help" || Self::has_subcommand(word);
        match words.get(1..).and_then(|words| Call::recognize(words, is_subcommand)) {
            Some(call) => Self::Ampl(call),
            None => Arguments::parse_from(words).command,
        }
    }
}
