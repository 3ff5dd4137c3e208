//! Compiled patterns.
//!
//! Configurations match many patterns against few short strings, so compiling costs more than searching.
//! Hence a plain NFA, with none of the automata and literal prefilters that a general engine prepares.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex_automata::Input;
use regex_automata::hybrid::dfa::{self, DFA};
use regex_automata::nfa::thompson::backtrack::{self, BoundedBacktracker};
use regex_automata::nfa::thompson::pikevm::{self, PikeVM};
use regex_automata::nfa::thompson::{Compiler, Config, State};
use regex_automata::util::captures::Captures;
use tflive_syntax::Name;

use super::syntax::{self, Rejection};

const LARGEST_AUTOMATON: usize = 8 << 20;
/// What one thread's patterns may occupy before they are forgotten.
const CACHE_BYTES: usize = 16 << 20;
/// The backtracker clears a table as long as the text before every match, so it suits short texts only.
const SHORT_TEXT: usize = 1024;
/// The work that repeated searches may do at worst before it is measured.
const UNSCOUTED_WORK: usize = 10_000;

pub(crate) struct Pattern {
    /// The name of each capture group, from the first.
    pub groups: Vec<Option<Name>>,
    /// The states that a search may follow at once without reading a byte.
    forks: usize,
    short: BoundedBacktracker,
    long: PikeVM,
    scratch: RefCell<(backtrack::Cache, Option<pikevm::Cache>)>,
}

#[derive(Default)]
struct Patterns {
    /// Kept because its tables are costly to set up.
    compiler: Option<Compiler>,
    compiled: HashMap<Box<str>, Rc<Pattern>>,
    bytes: usize,
}

thread_local! {
    static PATTERNS: RefCell<Patterns> = RefCell::default();
}

impl Patterns {
    fn compile(&mut self, source: &str) -> Result<Rc<Pattern>, Rejection> {
        let (hir, groups) = syntax::parse(source)?;
        let compiler = self.compiler.get_or_insert_with(|| {
            let mut compiler = Compiler::new();
            compiler.configure(Config::new().nfa_size_limit(Some(LARGEST_AUTOMATON)));
            compiler
        });
        let nfa = compiler.build_from_hir(&hir).map_err(|_| Rejection::TooLarge)?;
        // The search keeps a position for each group in each state.
        let bytes = nfa.memory_usage() + nfa.states().len() * (groups.len() + 1) * 32;
        if bytes > CACHE_BYTES {
            return Err(Rejection::TooLarge);
        }
        if self.bytes + bytes > CACHE_BYTES {
            self.compiled.clear();
            self.bytes = 0;
        }
        let is_fork = |state: &&State| matches!(state, State::Union { .. } | State::BinaryUnion { .. });
        let forks = nfa.states().iter().filter(is_fork).count();
        let short = BoundedBacktracker::new_from_nfa(nfa.clone()).map_err(|_| Rejection::TooLarge)?;
        let long = PikeVM::new_from_nfa(nfa).map_err(|_| Rejection::TooLarge)?;
        let pattern = Rc::new(Pattern {
            groups,
            forks,
            scratch: RefCell::new((short.create_cache(), None)),
            short,
            long,
        });
        self.bytes += bytes;
        self.compiled.insert(source.into(), pattern.clone());
        Ok(pattern)
    }
}

impl Pattern {
    pub fn new(source: &str) -> Result<Rc<Pattern>, Rejection> {
        PATTERNS.with_borrow_mut(|patterns| match patterns.compiled.get(source) {
            Some(pattern) => Ok(pattern.clone()),
            None => patterns.compile(source),
        })
    }

    /// The steps of work for compiling it and passing over so many bytes.
    pub fn work(&self, bytes: usize) -> usize {
        let states = self.long.get_nfa().states().len();
        // Compiled patterns are kept, but the larger they are the fewer fit.
        let compiling = states / 4 + states * states / 4096;
        compiling + (states + 12 * self.forks).saturating_mul(bytes) / 32
    }

    pub fn matches<'a>(&'a self, text: &'a str) -> Matches<'a> {
        let captures = self.long.create_captures();
        Matches { pattern: self, text, captures, from: 0, last_end: None, count: 0, scout: None }
    }

    fn search(&self, text: &str, from: usize, captures: &mut Captures) {
        let input = Input::new(text).range(from..);
        let (short, long) = &mut *self.scratch.borrow_mut();
        if text.len() - from > SHORT_TEXT || self.short.try_search(short, &input, captures).is_err() {
            self.long.search(long.get_or_insert_with(|| self.long.create_cache()), &input, captures);
        }
    }
}

pub(crate) struct Matches<'a> {
    pattern: &'a Pattern,
    text: &'a str,
    captures: Captures,
    from: usize,
    last_end: Option<usize>,
    count: usize,
    scout: Option<(DFA, dfa::Cache)>,
}

impl<'a> Matches<'a> {
    /// Moves to the next match, and returns its place. An empty match may not touch the one before.
    pub fn advance(&mut self) -> Option<std::ops::Range<usize>> {
        while self.from <= self.text.len() {
            self.pattern.search(self.text, self.from, &mut self.captures);
            let found = self.captures.get_match()?.range();
            self.from = found.end;
            if found.is_empty() {
                self.from += self.text[found.end..].chars().next().map_or(1, char::len_utf8);
            }
            if self.last_end.replace(found.end) != Some(found.end) {
                return Some(found);
            }
        }
        None
    }

    /// The steps of work for the next `advance`, beyond one pass over the text.
    ///
    /// A search may read far past its match, as `a*b|a` does, and many such take quadratic time. The
    /// engines do not tell how far they read, so a lazy automaton scouts that once there are many matches.
    pub fn extra_work(&mut self) -> usize {
        self.count += 1;
        let rest = self.text.len().saturating_sub(self.from);
        if rest == 0 || self.pattern.work(self.count.saturating_mul(self.text.len())) < UNSCOUTED_WORK {
            return 0;
        }
        let read = self.scouted().unwrap_or(rest);
        self.pattern.work(read)
    }

    fn scouted(&mut self) -> Option<usize> {
        if self.scout.is_none() {
            let config = DFA::config().skip_cache_capacity_check(true);
            let nfa = self.pattern.long.get_nfa().clone();
            let automaton = DFA::builder().configure(config).build_from_nfa(nfa).ok()?;
            self.scout = Some((automaton.clone(), automaton.create_cache()));
        }
        let (automaton, cache) = self.scout.as_mut()?;
        let mut state =
            automaton.start_state_forward(cache, &Input::new(self.text).range(self.from..)).ok()?;
        self.text.as_bytes()[self.from..].iter().position(|byte| {
            automaton.next_state(cache, state, *byte).is_ok_and(|next| {
                state = next;
                next.is_dead()
            })
        })
    }

    /// What a group of the current match took. Group 0 is the whole match.
    pub fn group(&self, index: usize) -> Option<&'a str> {
        (index <= self.pattern.groups.len())
            .then(|| self.text.get(self.captures.get_group(index)?.range()))?
    }
}
