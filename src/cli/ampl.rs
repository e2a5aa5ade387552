//! The protocol by which AMPL, Pyomo, JuMP and CasADi run a solver: `karush [-s] [-oFILE] STUB [-AMPL] [KEY=VALUE]...`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::nl::NlFile;

use super::log::Layout;
use super::options::Options;
use super::output::print;
use super::{progress, words};

/// The parts of `wantsol`.
const WRITE_SOL: u8 = 1;
const PRINT_ANSWER: u8 = 2 | 4;

pub struct Call {
    model: PathBuf,
    /// Whether `-AMPL` or `-s` asked for the `.sol` file.
    writes_sol: bool,
    /// The name that `-o` gave it instead.
    sol: Option<PathBuf>,
    settings: Vec<String>,
}

impl Call {
    /// The call that these arguments make, unless they are meant for a subcommand.
    pub fn recognize(words: &[OsString], is_subcommand: fn(&str) -> bool) -> Option<Self> {
        // `-e` turns off an echo of the settings that karush never makes.
        let named = |word: &OsString| {
            Some(PathBuf::from(word.to_str()?.strip_prefix("-o").filter(|own| !own.is_empty())?))
        };
        let is_flag = |word: &OsString| word == "-s" || word == "-e" || named(word).is_some();
        let (flags, rest) = words.split_at(words.iter().position(|word| !is_flag(word))?);
        let mut settings: Vec<String> =
            rest[1..].iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let is_ampl = settings.first().is_some_and(|word| word.starts_with("-AMPL"));
        settings.drain(..usize::from(is_ampl));

        let stub = Path::new(&rest[0]);
        let mut model = stub.to_path_buf();
        // A stub may contain dots of its own, so the extension is added rather than replaced.
        if stub.extension().is_none_or(|extension| extension != "nl") {
            model.as_mut_os_string().push(".nl");
        }
        let is_command = rest[0].to_str().is_some_and(is_subcommand);
        let is_stub = !is_command && (model == stub || model.is_file() || !flags.is_empty());
        let writes_sol = is_ampl || flags.iter().any(|flag| flag == "-s");
        (is_ampl || is_stub).then_some(Self {
            model,
            writes_sol,
            sol: flags.iter().find_map(named),
            settings,
        })
    }

    /// The outcome travels in the `.sol` file, so any solve at all is a success.
    pub fn answer(&self) -> Result<()> {
        let inherited =
            ["ipopt_options", "karush_options"].into_iter().filter_map(std::env::var_os);
        let pairs = inherited.flat_map(|text| words::pairs(&text.to_string_lossy()));
        let pairs = pairs.chain(words::of_arguments(&self.settings)).collect();
        let options = Options::new(pairs, Some(Path::new("ipopt.opt")))?;
        let mut file = NlFile::read_with(&self.model, &options.reading)?;
        options.ipopt.scale(&mut file);
        let is_wanted = self.writes_sol || options.wantsol & WRITE_SOL != 0;
        let sol = self.sol.clone().or_else(|| is_wanted.then(|| self.model.with_extension("sol")));
        sol.iter()
            .chain(&options.ipopt.output_file)
            .try_for_each(|path| file.check_sol_path(path))?;
        let solution =
            progress::solve(&mut file.problem, &options, (&mut std::io::stdout(), Layout::Ipopt))?;
        if let Some(Err(error)) = sol.map(|path| file.write_answer(&path, &solution, is_wanted)) {
            // Standard output is the only other place for the answer.
            _ = print(|out| write!(out, "{solution:#}"));
            return Err(error);
        }
        if options.has_message() {
            print(|out| write!(out, "karush {}: {}", crate::VERSION, solution.summary()))?;
        }
        if options.wantsol & PRINT_ANSWER != 0 {
            print(|out| write!(out, "{solution:#}"))?;
        }
        Ok(())
    }
}
