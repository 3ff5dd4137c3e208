//! Records what an evaluation asks of its host, so that it can be asked again.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use tflive_syntax::{Dialect, ExprId, Expression, Name, Release};

use super::Memo;
use crate::{FileError, FileKind, Halt, Host, Step, Value};

#[derive(Clone, PartialEq, Hash)]
enum Question {
    Reference(Name, ExprId, Arc<[Step]>),
    ByMember(Name),
    Contents(Arc<Path>),
    Kind(Arc<Path>),
    Listing(Arc<Path>),
    Deferred(Name),
}

#[derive(Clone, PartialEq)]
enum Answer {
    Value(Result<Value, Halt>),
    ByMember(bool),
    Contents(Result<Arc<Vec<u8>>, FileError>),
    Kind(Option<FileKind>),
    Listing(Result<Arc<[(String, FileKind)]>, FileError>),
    Noted,
}

/// A question to the host, and its answer.
#[derive(Clone)]
pub(crate) struct Exchange {
    question: Question,
    is_aside: bool,
    answer: Answer,
}

impl Question {
    fn ask(&self, host: &mut dyn Host) -> Answer {
        match self {
            Self::Reference(root, at, steps) => Answer::Value(host.reference(root, *at, steps)),
            Self::ByMember(root) => Answer::ByMember(host.looks_up_by_member(root)),
            Self::Contents(path) => Answer::Contents(host.read_file(path)),
            Self::Kind(path) => Answer::Kind(host.file_kind(path)),
            Self::Listing(path) => Answer::Listing(host.list_folder(path)),
            Self::Deferred(name) => {
                host.deferred_call(name);
                Answer::Noted
            }
        }
    }
}

impl Exchange {
    /// Whether the host gives the same answer now.
    pub fn holds(&self, host: &mut dyn Host) -> bool {
        let was_aside = host.look_aside(self.is_aside);
        let answer = self.question.ask(host);
        host.look_aside(was_aside);
        answer == self.answer
    }
}

/// The exchanges of one evaluation, in the order in which each was first needed.
#[derive(Default)]
pub(crate) struct Trace {
    pub exchanges: Vec<Exchange>,
    /// The position of each reference and `lookup`, by its hash. A loop asks the same ones in every turn.
    positions: FxHashMap<u64, u32>,
    /// The positions of those asked for since this was last emptied.
    pub recent: Vec<u32>,
    /// It asked something that is not recorded.
    pub is_incomplete: bool,
}

/// A host that passes every question on, and notes it.
pub(crate) struct Recorder<'a> {
    pub host: &'a mut dyn Host,
    pub trace: &'a RefCell<Trace>,
    pub is_aside: bool,
}

impl Recorder<'_> {
    fn record(&mut self, question: Question) -> Answer {
        let answer = question.ask(self.host);
        let trace = &mut *self.trace.borrow_mut();
        trace.recent.push(trace.exchanges.len() as u32);
        trace.exchanges.push(Exchange { question, is_aside: self.is_aside, answer: answer.clone() });
        answer
    }

    /// Gives the earlier answer, if the same has been asked before.
    fn record_once(
        &mut self,
        hash: u64,
        is_same: impl Fn(&Question) -> bool,
        question: impl FnOnce() -> Question,
    ) -> Answer {
        let mut trace = self.trace.borrow_mut();
        let next = trace.exchanges.len() as u32;
        let position = *trace.positions.entry(hash).or_insert(next);
        match trace.exchanges.get(position as usize) {
            Some(known) if known.is_aside == self.is_aside && is_same(&known.question) => {
                let answer = known.answer.clone();
                if trace.recent.last() != Some(&position) {
                    trace.recent.push(position);
                }
                answer
            }
            _ => {
                drop(trace);
                self.record(question())
            }
        }
    }

    fn unrecorded(&mut self) -> &mut dyn Host {
        self.trace.borrow_mut().is_incomplete = true;
        self.host
    }
}

const MATCHES: &str = "an answer is of its question's kind";

impl Host for Recorder<'_> {
    fn reference(&mut self, root: &Name, at: ExprId, steps: &[Step]) -> Result<Value, Halt> {
        // A heavy key is rare, and would take long to hash.
        let is_light =
            |step: &&Step| !matches!(&step.kind, crate::StepKind::Index(key) if key.allocation().is_some());
        let light = &steps[..steps.iter().take_while(is_light).count()];
        let hash = FxBuildHasher.hash_one((at, light, self.is_aside));
        let is_same = |known: &Question| matches!(known, Question::Reference(_, place, own) if *place == at && **own == *steps);
        match self.record_once(hash, is_same, || Question::Reference(root.clone(), at, steps.into())) {
            Answer::Value(value) => value,
            _ => unreachable!("{MATCHES}"),
        }
    }

    fn looks_up_by_member(&mut self, root: &Name) -> bool {
        let (question, hash) =
            (Question::ByMember(root.clone()), FxBuildHasher.hash_one((root, self.is_aside)));
        self.record_once(hash, |known| *known == question, || question.clone()) == Answer::ByMember(true)
    }

    fn read_file(&mut self, path: &Path) -> Result<Arc<Vec<u8>>, FileError> {
        let Answer::Contents(contents) = self.record(Question::Contents(path.into())) else {
            unreachable!("{MATCHES}")
        };
        contents
    }

    fn file_kind(&mut self, path: &Path) -> Option<FileKind> {
        let Answer::Kind(kind) = self.record(Question::Kind(path.into())) else { unreachable!("{MATCHES}") };
        kind
    }

    fn list_folder(&mut self, path: &Path) -> Result<Arc<[(String, FileKind)]>, FileError> {
        let Answer::Listing(entries) = self.record(Question::Listing(path.into())) else {
            unreachable!("{MATCHES}")
        };
        entries
    }

    fn deferred_call(&mut self, name: &Name) {
        self.record(Question::Deferred(name.clone()));
    }

    fn look_aside(&mut self, is_on: bool) -> bool {
        self.is_aside = is_on;
        self.host.look_aside(is_on)
    }

    fn requires_provider(&mut self, name: &str) -> bool {
        self.unrecorded().requires_provider(name)
    }

    fn is_built_in_provider(&mut self, name: &str) -> bool {
        self.unrecorded().is_built_in_provider(name)
    }

    fn call_provider(&mut self, provider: &str, function: &str, arguments: &[Value]) -> Option<Value> {
        self.unrecorded().call_provider(provider, function, arguments)
    }

    fn invented_result(&mut self, name: &str) -> Option<Value> {
        self.unrecorded().invented_result(name)
    }

    fn took_branch(&mut self, expression: &Expression, branch: ExprId) {
        self.host.took_branch(expression, branch);
    }

    fn block_name(&mut self) -> Option<Name> {
        self.unrecorded().block_name()
    }

    fn dialect(&self) -> Dialect {
        self.host.dialect()
    }

    fn release(&self) -> Release {
        self.host.release()
    }

    fn is_json(&self) -> bool {
        self.host.is_json()
    }

    fn working_folder(&self) -> &Path {
        self.host.working_folder()
    }

    fn shown_folder(&self) -> &Path {
        self.host.shown_folder()
    }

    fn home_folder(&self) -> Option<&Path> {
        self.host.home_folder()
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.host.spend(steps)
    }

    fn wants_terms(&self) -> bool {
        self.host.wants_terms()
    }

    fn memo(&self) -> Option<&Memo> {
        self.host.memo()
    }
}
