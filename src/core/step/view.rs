//! The host as it is, or as it would be after some steps.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::core::host::Host;
use crate::core::netfilter::iptables::{Dump, Table, Tool};
use crate::core::problem::Problem;

type Reading<T> = Result<Rc<T>, Problem>;

/// Each part of the host is read when first asked for, and once: clones share what was read.
#[derive(Clone)]
pub struct View<'h> {
    pub host: &'h Host,
    read: Rc<RefCell<HashMap<Tool, Reading<Dump>>>>,
    predicted: HashMap<Tool, Rc<Dump>>,
}

impl<'h> View<'h> {
    pub fn of(host: &'h Host) -> Self {
        Self {
            host,
            read: Rc::default(),
            predicted: HashMap::new(),
        }
    }

    pub fn iptables(&self, tool: Tool) -> Result<Rc<Dump>, Problem> {
        match self.predicted.get(&tool) {
            Some(dump) => Ok(dump.clone()),
            None => self
                .read
                .borrow_mut()
                .entry(tool)
                .or_insert_with(|| self.host.read_iptables(tool).map(Rc::new))
                .clone(),
        }
    }

    /// The rule set, provided that iptables can show all of `table`.
    pub fn iptables_with(&self, tool: Tool, table: Table) -> Result<Rc<Dump>, Problem> {
        let dump = self.iptables(tool)?;
        if dump.foreign.contains(&table) {
            let message =
                format!("the {table} table holds nftables rules that iptables can't read");
            return Err(
                Problem::failed("foreign_table", message).hint("see them with: nft list ruleset")
            );
        }
        Ok(dump)
    }

    pub(super) fn iptables_mut(&mut self, tool: Tool) -> Option<&mut Dump> {
        let present = self.iptables(tool).ok()?;
        Some(Rc::make_mut(self.predicted.entry(tool).or_insert(present)))
    }
}
