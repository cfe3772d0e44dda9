//! Gives holes their chunks.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use hotblock_block::Result;
use hotblock_format::CHUNK_BYTES;
use hotblock_format::table::ENTRIES;

use super::accounts::{Account, Accounts};
use super::maps::HeldLeaf;
use super::volume::Volume;
use crate::metadata::log::Transaction;

/// A chunk that writes to a hole share. It is free again unless one of them enters it in the map.
pub(crate) struct Claim {
    accounts: Rc<Accounts>,
    account: Rc<Account>,
    leaf: HeldLeaf,
    chunk: u64,
    pub address: u64,
    is_mapped: Cell<bool>,
    /// Whether a cache may be counting on the hole's promise.
    is_relied_on: Rc<Cell<bool>>,
}

impl Claim {
    pub fn enter_in_map(&self, transaction: &mut Transaction) {
        if !self.is_mapped.replace(true) {
            self.leaf.set(self.chunk, Some(self.address), transaction);
            self.account.promised.borrow_mut().remove(&self.chunk);
            self.account.claimed.update(|claimed| claimed - 1);
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.is_mapped.get() {
            self.account.claimed.update(|claimed| claimed - 1);
            self.accounts.chunks.release(self.address..self.address + CHUNK_BYTES);
            if !self.is_relied_on.get() {
                self.account.promised.borrow_mut().remove(&self.chunk);
            }
        }
    }
}

impl Volume {
    /// Returns the address of a chunk that was a hole a moment ago.
    pub(super) async fn claim(&self, chunk: u64, claims: &mut Vec<Rc<Claim>>) -> Result<u64> {
        let _turn = self.claiming.acquire().await;
        self.claims.borrow_mut().retain(|_, claim| claim.strong_count() > 0);
        let shared = self.claims.borrow().get(&chunk).and_then(Weak::upgrade);
        if let Some(claim) = shared {
            claims.push(Rc::clone(&claim));
            return Ok(claim.address);
        }
        if let Some(address) = self.promise(chunk).await? {
            return Ok(address);
        }
        let placed = self.hold_leaf(chunk).await.and_then(|leaf| Ok((self.place(&leaf, chunk)?, leaf)));
        let is_relied_on = Rc::clone(&self.promises.are_relied_on);
        let (address, leaf) = placed
            .inspect_err(|_| self.account.promised.borrow_mut().retain(|own| *own != chunk || is_relied_on.get()))?;
        self.account.claimed.update(|claimed| claimed + 1);
        let (accounts, account) = (Rc::clone(&self.accounts), Rc::clone(&self.account));
        let claim =
            Rc::new(Claim { accounts, account, leaf, chunk, address, is_mapped: Cell::new(false), is_relied_on });
        self.claims.borrow_mut().insert(chunk, Rc::downgrade(&claim));
        claims.push(claim);
        Ok(address)
    }

    pub(crate) fn is_claimed(&self, chunk: u64) -> bool {
        self.claims.borrow().get(&chunk).is_some_and(|claim| claim.strong_count() > 0)
    }

    /// Makes it if need be. The account allows for that.
    pub(super) async fn hold_leaf(&self, chunk: u64) -> Result<HeldLeaf> {
        loop {
            match self.maps().hold_or_make(self.account.map, chunk / ENTRIES).await? {
                Some(leaf) => return Ok(leaf),
                None => self.areas.provide_leaves(1).await?,
            }
        }
    }

    /// Takes a free chunk: if it can, the one that keeps this in a row with its neighbours.
    pub(super) fn place(&self, leaf: &HeldLeaf, chunk: u64) -> Result<u64> {
        let mapped = |other| Some((other, leaf.get(other)?));
        let (before, after) =
            ((leaf.chunks().start..chunk).rev().find_map(mapped), (chunk + 1..leaf.chunks().end).find_map(mapped));
        let last = self.last_placed.get().filter(|(other, _)| other.abs_diff(chunk) < ENTRIES);
        let mut neighbours: Vec<_> = [last, before, after].into_iter().flatten().collect();
        neighbours.sort_by_key(|(other, _)| other.abs_diff(chunk));
        let wished = neighbours
            .into_iter()
            .filter_map(|(other, address)| (address + chunk * CHUNK_BYTES).checked_sub(other * CHUNK_BYTES));
        let address =
            self.accounts.chunks.take_one(wished, chunk % ENTRIES).ok_or_else(|| self.accounts.refusal(0, 1))?;
        self.last_placed.set(Some((chunk, address)));
        Ok(address)
    }
}
