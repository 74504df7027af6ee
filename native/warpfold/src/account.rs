//! A part of an engine's memory, for one task.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use warpfold_core::Backend;

use crate::spilling::Spilling;
use crate::{Engine, Memory};

thread_local! {
    static ENTERED: RefCell<Option<Account>> = const { RefCell::new(None) };
}

/// The calls of a thread that has entered an account count in its ledger, and spill to its folder.
/// A query that runs short there loses nothing, and goes on once more is [allowed](Memory::allow).
#[derive(Clone)]
pub struct Account {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) spilling: Arc<Spilling>,
}

impl Account {
    pub fn memory(&self) -> &Memory {
        self.backend.memory()
    }

    /// Makes this thread's calls count in an account or in none, and returns the one before.
    pub fn enter(account: Option<Self>) -> Option<Self> {
        ENTERED.replace(account)
    }
}

impl Engine {
    /// It is allowed nothing at first, and never more than `limit`.
    pub fn open_account(&self, limit: usize, spill_dir: Option<PathBuf>) -> Account {
        let Account { backend, spilling } = &self.own;
        let directory = spill_dir.unwrap_or_else(|| spilling.directory.clone());
        Account {
            backend: backend.with_ledger(backend.memory().prepaid_child(limit)).into(),
            spilling: Arc::new(Spilling { host: Arc::clone(&spilling.host), directory }),
        }
    }

    /// The one that this thread has entered, if it is of this engine.
    pub(crate) fn account(&self) -> Account {
        let is_ours = |of: &&Account| std::ptr::eq(of.memory().root(), self.memory());
        ENTERED.with_borrow(|entered| entered.as_ref().filter(is_ours).unwrap_or(&self.own).clone())
    }
}
