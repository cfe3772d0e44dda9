//! Makes a lone first write durable with one transfer, where a commit would cost a hard disk three seeks.
//!
//! It goes to the heap behind a header that says what it is. The *cursor* tells a start where the next header would lie,
//! and its key. A write that begins at the cursor needs no commit: a start finds it, and enters it in the maps again.
//!
//! - The cursor moves in the log after the write's runs, and before anything else can change its pages.
//! - Until that is committed, its data is all that proves it, so it is not overwritten.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use hotblock_block::{Barrier, Buffer, Device, ErrorKind, PAGE_BYTES, Result};
use hotblock_format::runs::{Cursor, Place, WriteHeader};
use hotblock_format::table::LeafSums;
use hotblock_format::{CHUNK_BYTES, Ranges, checksum};

use super::edit::Edit;
use super::writing::Piece;
use super::{History, bytes_of};
use crate::disks::group::TRIES;
use crate::space::accounts::Claimant;
use crate::space::maps::HeldLeaf;
use crate::{PAGE, length};

#[derive(Default)]
pub(super) struct LoneWrites {
    /// The number of the map whose one leaf holds the cursor.
    pub map: u32,
    /// As the log has it, once it has been set since the start.
    cursor: Cell<Option<Cursor>>,
    /// Keys given out since the start.
    count: Cell<u64>,
    /// Pages of the heap that a start would find by their headers, and the log's end after the last of them.
    unproven: RefCell<Ranges>,
    logged_until: Cell<u64>,
}

impl LoneWrites {
    pub fn new(map: u32) -> Self {
        Self { map, ..Self::default() }
    }
}

fn unless_lost<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| if error.kind == ErrorKind::DamagedMetadata { Ok(None) } else { Err(error) })
}

impl History {
    /// Returns false, having done nothing, unless the write is small and the heap's only one.
    pub(super) async fn write_alone(
        &self,
        piece: &Piece<'_>,
        era: u32,
        from: &[u8],
        claimant: Claimant,
    ) -> Result<bool> {
        let (own, pages) = (&self.lone_writes, piece.run.count());
        let lease = (pages <= WriteHeader::MOST_PAGES).then(|| self.heap.lend_alone(1 + pages, claimant));
        let Some(lease) = lease.flatten() else { return Ok(false) };
        let Some(leaf) = unless_lost(self.hold_cursor(claimant).await)? else { return Ok(false) };
        let cursor = own.cursor.get().filter(|cursor| cursor.page == lease.pages.start);
        let mut bytes = Buffer::zeroed(PAGE + from.len());
        if let Some(cursor) = cursor {
            let header = WriteHeader { era, pages: piece.run.pages.clone(), checksum: checksum(from) };
            header.encode(self.home.store.labels.pool, own.map, cursor, &mut bytes[..PAGE]);
        }
        bytes[PAGE..].copy_from_slice(from);
        let written = async {
            self.heap.volume.write(lease.pages.start * PAGE_BYTES, &bytes).await?;
            let edit = self.redirection(piece, piece.run.pages.clone(), Place::Heap(lease.pages.start + 1));
            self.apply(edit.redoable(cursor.is_some()), claimant).await
        };
        let outcome = written.await;
        self.note_untidy(piece.run.pages.clone());
        // After a failure too, since a start must not find the header once its pages have been written again.
        let moved = self.move_cursor(&leaf, lease.pages.end, cursor.is_some() && outcome.is_ok()).await;
        moved.inspect_err(|error| self.home.store.labels.halt(error.clone()))?;
        self.forget_proven();
        own.unproven.borrow_mut().insert(lease.pages.clone());
        own.logged_until.set(self.home.store.log.end());
        outcome.map(|()| true)
    }

    fn forget_proven(&self) {
        if self.home.store.log.tail.get().number >= self.lone_writes.logged_until.get() {
            self.lone_writes.unproven.take();
        }
    }

    /// Comes before these pages of the heap are overwritten.
    pub(super) async fn prove(&self, pages: Range<u64>) -> Result {
        self.forget_proven();
        let is_unproven = self.lone_writes.unproven.borrow().overlaps(&pages);
        if is_unproven { Barrier::LoneWrite.wait(self.home.store.log.commit()).await } else { Ok(()) }
    }

    async fn hold_cursor(&self, claimant: Claimant) -> Result<HeldLeaf> {
        self.home.areas.hold_leaf(self.lone_writes.map, 0, claimant).await
    }

    /// Gives it a key that no header has.
    async fn move_cursor(&self, leaf: &HeldLeaf, page: u64, is_redoable: bool) -> Result {
        let (own, store) = (&self.lone_writes, &self.home.store);
        let transaction = &mut store.log.begin().await?;
        transaction.is_redoable = is_redoable;
        own.count.update(|count| count + 1);
        let cursor = Cursor { page, key: (store.labels.catalog.borrow().epoch << 40).wrapping_add(own.count.get()) };
        leaf.write(0, cursor.encode().into(), transaction);
        if leaf.count() == 0 {
            leaf.set_sums(LeafSums { entries: 1, pages: 1, empty_pages: 0 }, transaction);
        }
        own.cursor.set(Some(cursor));
        Ok(())
    }

    /// For a start after a crash, before anything else uses the history. The caller commits.
    pub async fn redo_lone_writes(&self) -> Result {
        let held = unless_lost(self.home.maps().hold(self.lone_writes.map, 0).await)?;
        let Some(leaf) = held.flatten() else { return Ok(()) };
        let mut cursor = Cursor::decode(&*leaf.words());
        while let Some(header) = unless_lost(self.find_write(cursor).await)?.flatten() {
            // A leaf that is lost fails the reads that need it. It costs the other pages nothing.
            if unless_lost(self.redo(&header, header.pages.clone(), cursor).await)?.is_none() {
                for page in header.pages.clone() {
                    if unless_lost(self.redo(&header, page..page + 1, cursor).await)?.is_none() {
                        unless_lost(self.redo_for_present(page, cursor.page + 1 + (page - header.pages.start)).await)?;
                    }
                }
            }
            cursor = Cursor { page: cursor.page + 1 + (header.pages.end - header.pages.start), key: cursor.key + 1 };
            leaf.write(0, cursor.encode().into(), &mut self.home.store.log.begin().await?);
        }
        self.move_cursor(&leaf, cursor.page, false).await
    }

    /// Enters some pages of the write at a cursor.
    async fn redo(&self, header: &WriteHeader, pages: Range<u64>, cursor: Cursor) -> Result {
        let layers = self.layers();
        for piece in self.pieces(Self::heirs(&layers, header.era), pages).await? {
            let place = Place::Heap(cursor.page + 1 + (piece.run.pages.start - header.pages.start));
            if piece.run.place != place {
                self.apply(self.redirection(&piece, piece.run.pages.clone(), place), Claimant::Owed).await?;
            }
        }
        Ok(())
    }

    /// Where the leaf that is lost is a snapshot's. The old place is not freed, since that may need it.
    async fn redo_for_present(&self, page: u64, heap_page: u64) -> Result {
        let place = Place::Heap(heap_page);
        for run in self.present(page..page + 1).await?.into_iter().filter(|run| run.place != place) {
            let edit = Edit::of(&run.pages).put(&self.redirects, place, run.left_in).take(place);
            self.apply(edit, Claimant::Owed).await?;
        }
        Ok(())
    }

    /// The write at a cursor, if all of it is there.
    async fn find_write(&self, cursor: Cursor) -> Result<Option<WriteHeader>> {
        let Some(page) = self.read_heap(cursor.page..cursor.page + 1).await? else { return Ok(None) };
        let Some(header) = WriteHeader::decode(self.home.store.labels.pool, self.lone_writes.map, cursor, &page) else {
            return Ok(None);
        };
        let data = self.read_heap(cursor.page + 1..cursor.page + 1 + (header.pages.end - header.pages.start)).await?;
        Ok(data.is_some_and(|data| checksum(&data) == header.checksum).then_some(header))
    }

    /// Nothing if the disks work, but these pages are lost. A write there then counts as torn.
    async fn read_heap(&self, pages: Range<u64>) -> Result<Option<Buffer>> {
        let (volume, bytes) = (&self.heap.volume, bytes_of(&pages));
        let mut data = Buffer::zeroed(length(&bytes));
        for _ in 0..TRIES {
            if volume.read(bytes.start, &mut data).await.is_ok() {
                return Ok(Some(data));
            }
            volume.check_running()?;
            if let Some(address) = volume.maps().address_of(volume.account.map, bytes.start / CHUNK_BYTES).await? {
                let zone = volume.store.zones.at(address)?;
                zone.group.require_answer(zone.layout.offset_of(address + bytes.start % CHUNK_BYTES)).await?;
            }
        }
        Ok(None)
    }
}
