//! All that a node may read beyond its own declaration. Each method here reads an input and records that it did.
//!
//! Salsa tracks the same reads, but does not tell them. The reverse index, `why` and cycle paths need them.

use std::path::Path;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use tflive_config::FolderId;
use tflive_config::supplied::{ResultKey, SuppliedResult};
use tflive_engine::{Halt, Value};

use super::{Evaluator, Found, Read, ReadTarget, Stop, value};
use crate::db::{Aspect, FileFact, FolderInterface, Interface, Node, Purpose, Unit};

/// Up to this many reads, a scan finds a repeated one sooner than a set does.
const FEW_READS: usize = 24;

/// What one node has read so far, each thing once.
#[derive(Default)]
pub(super) struct Reads {
    list: SmallVec<[Read; 8]>,
    /// The same, once they are many.
    set: FxHashSet<(ReadTarget, bool)>,
    /// The interface that was read last. A node of that unit usually follows, and then stands for it too.
    pending_interface: Option<Unit>,
}

impl Reads {
    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn finish(&mut self) -> Box<[Read]> {
        self.set_pending(None);
        self.list.as_slice().into()
    }

    fn set_pending(&mut self, unit: Option<Unit>) {
        if let Some(earlier) =
            std::mem::replace(&mut self.pending_interface, unit).filter(|it| Some(*it) != unit)
        {
            self.add(Read { target: ReadTarget::Interface(earlier), at: None, is_aside: false });
        }
    }

    fn add(&mut self, read: Read) {
        let key = |read: &Read| (read.target, read.is_aside);
        let is_new = if self.list.len() < FEW_READS {
            self.list.iter().all(|known| key(known) != key(&read))
        } else {
            if self.set.is_empty() {
                self.set.extend(self.list.iter().map(key));
            }
            self.set.insert(key(&read))
        };
        if is_new {
            self.list.push(read);
        }
    }
}

impl<'db> Evaluator<'db> {
    fn record(&mut self, target: ReadTarget) {
        self.reads.set_pending(None);
        self.reads.add(Read {
            target,
            at: self.reference.map(|expr| (self.site, expr)),
            is_aside: self.is_aside,
        });
    }

    /// The node's own result, which is not copied.
    pub(super) fn ask(&mut self, node: Node) -> Result<&'db Found, Stop> {
        if self.is_poisoned {
            return Err(Stop::Poison);
        }
        self.reads.pending_interface.take_if(|unit| *unit == node.key(self.db).instance.unit());
        self.record(ReadTarget::Node(node));
        if self.db.tables().fallback().cuts_cycles && self.db.executing().borrow().contains(&node) {
            return Err(Stop::Poison);
        }
        let evaluated = value(self.db, node);
        if evaluated.leads_to_trouble() && self.db.tables().purpose == Purpose::OneShot {
            self.notes.reads_trouble = true;
        }
        if evaluated.is_poisoned() {
            self.notes.trail = evaluated.notes.as_ref().map_or(0, |notes| notes.trail);
        }
        evaluated.outcome.as_ref().map_err(|stop| *stop)
    }

    pub(super) fn find(&mut self, node: Node) -> Result<Found, Halt> {
        Ok(self.ask(node)?.clone())
    }

    pub(super) fn read(&mut self, node: Node) -> Result<Value, Halt> {
        Ok(self.ask(node)?.value.clone())
    }

    /// Fails quietly for an undeclared name, which the static checks report.
    pub(super) fn interface_of(&mut self, unit: Unit) -> Result<&'db Interface, Halt> {
        self.reads.set_pending(Some(unit));
        unit.slot.interface(self.db).as_ref().ok_or(Halt::Failed)
    }

    pub(super) fn listing_of(&mut self, folder: FolderId) -> &'db FolderInterface {
        self.record(ReadTarget::FolderInterface(folder));
        self.db.listing(folder)
    }

    pub(super) fn file_fact(&mut self, path: &Path, aspect: Aspect) -> &'db FileFact {
        let input = self.db.file_input(path, aspect);
        self.record(ReadTarget::File(input));
        input.fact(self.db)
    }

    pub(super) fn supplied(&mut self, key: ResultKey) -> &'db SuppliedResult {
        let input = self.db.result_input(key);
        self.record(ReadTarget::Result(input));
        input.value(self.db)
    }
}
