//! The control commands, as JSON objects: `{"command": "probeDisk", "path": "/dev/sdb"}`.
//!
//! A reply is `{"ok": VALUE}` or `{"error": {"code": CODE, "detail": TEXT}}`, with the codes of
//! [`hotblock_block::ErrorKind`]. Commands run beside host I/O and beside each other; those that
//! change the same pool or virtual disk take turns. The caller chooses the ids of disks, pools and
//! virtual disks, so that it can record its intent first and clean up after a crash.
//!
//! A command on a pool goes to the pool's loop. One on an open virtual disk may go to any, and is passed on.

use hotblock_format::{
    CacheSettings, DiskId, Extent, Fingerprint, Limits, PoolId, RaidLevel, SharedCacheId, SnapshotId, VirtualDiskId,
};
use serde::Deserialize;

/// A disk, and where it is today.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DiskRef {
    pub id: DiskId,
    pub path: String,
    /// Slows it to a hard disk's pace, for the demo.
    #[serde(default)]
    pub simulated: bool,
    /// Hosts have had it, so what looks like a label on it is their data.
    #[serde(default)]
    pub hosted: bool,
    /// As a pool's member it is told of discards.
    #[serde(default)]
    pub ssd: bool,
}

/// A Ceph RBD image. Opening it takes its lock, or fails with `disk-in-use`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ImageRef {
    /// The path of a `ceph.conf`.
    pub config: String,
    pub user: String,
    pub pool: String,
    pub image: String,
    /// The virtual disk's.
    pub name: String,
    /// The admin's word that only Hotblock appliances write to the image.
    pub exclusive: bool,
    /// As for an adopted disk.
    pub state_file: String,
    pub claim: ImageClaim,
}

/// See [`hotblock_rbd::Claim`].
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ImageClaim {
    Resume,
    Take,
    TakeOver,
}

/// Where a virtual disk keeps its data: `{"pool": ID}`, `{"rbd": {...}}` or `{"adopted": {...}}`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Backing {
    Pool(PoolId),
    Rbd(ImageRef),
    Adopted(AdoptedRef),
}

/// A disk that is served in place. Opening fails with `disk-changed` if it is not the one that its state file describes.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AdoptedRef {
    pub disk: DiskRef,
    /// Such as a WWN. The engine knows files by itself.
    pub hardware_id: Option<String>,
    pub name: String,
    /// The admin's word that nothing else ever writes to the disk.
    pub exclusive: bool,
    /// Stands in for the label that an adopted disk does not get. The engine makes it at the
    /// first opening, in a folder that exists; the caller deletes it after `deleteVirtualDisk`.
    pub state_file: String,
    /// The state file was lost: take the cache from the labels of `ssds`, with its dirty data and no clean entries.
    #[serde(default)]
    pub import: bool,
    /// The admin's word that this is the disk, whatever it holds.
    #[serde(default)]
    pub confirmed: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SsdSize {
    pub id: DiskId,
    pub size_bytes: u64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewSnapshot {
    pub id: SnapshotId,
    pub name: String,
    /// What takes it. The engine does not read this.
    pub kind: String,
    /// In milliseconds since 1970, like every time in a command.
    pub created_at: u64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SnapshotRef {
    pub virtual_disk: VirtualDiskId,
    pub snapshot: SnapshotId,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "command", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Command {
    /// Replies with [`super::Status`]. Does no I/O.
    Status,
    /// Replies with a list of [`super::IoTypeInfo`]: the presets.
    IoTypes,
    /// Reads a disk's size and label without claiming or changing it. Replies with [`super::Probe`].
    ProbeDisk { path: String },
    /// Reads a disk's or a state file's whole label and, with `journal`, a cache SSD's journal, without
    /// claiming or changing it. Replies with [`super::Inspection`].
    InspectDisk { path: String, journal: bool },
    /// Tells whether a disk is an adopted one, without claiming or changing it. `inspectDisk` has the fingerprint, in a
    /// state file or on an SSD. Replies with [`super::Comparison`].
    CompareDisk { path: String, hardware_id: Option<String>, fingerprint: Fingerprint },
    /// Takes a disk that is not open out of `owner`, the pool or the virtual disk that its label
    /// names, so that it counts as blank. Any other disk is left alone. Replies with `null`.
    ReleaseDisk { path: String, owner: uuid::Uuid },
    /// Takes hosts' data off an SSD that is free, or still has the label of `owner`, for about a second. Replies with
    /// [`super::Cleared`]. An SSD that has been put to
    /// another use is refused with `disk-not-blank`, and a shared one with `not-empty` if it has space of any but `tenants`.
    ClearSsd { disk: DiskRef, owner: uuid::Uuid, tenants: Vec<VirtualDiskId>, from_bytes: u64 },

    /// Labels the disks and opens the pool. On failure it releases what it had labelled.
    /// Replies with [`super::PoolStatus`].
    CreatePool {
        id: PoolId,
        name: String,
        raid: RaidLevel,
        disks: Vec<DiskRef>,
        wipe: bool,
        state_file: Option<String>,
    },
    /// `disks` are those that could be found. Replies with [`super::PoolStatus`], which lists the
    /// virtual disks that the labels hold. Opening an open pool only replies.
    ///
    /// Members that are not among them are ejected for good, if the pool can do without them. The `stateFile`, which
    /// the engine makes in a folder that exists, lets it know a stale disk that turns up without the newer ones.
    /// It then fails with `older-copy`, unless the admin has said to `acceptOlder` ones.
    OpenPool {
        id: PoolId,
        disks: Vec<DiskRef>,
        state_file: Option<String>,
        #[serde(default)]
        accept_older: bool,
    },
    /// Reads a page of each member, so that `status` is true of an idle pool. A group whose disks have all been replaced
    /// by larger ones grows. Replies with `null`.
    CheckPool { id: PoolId },
    /// Labels the disks, and adds their space. On failure it releases what it had labelled. After a crash the pool has the
    /// group or not, so `openPool` must be given these disks too, and frees them if not. Replies with
    /// [`super::PoolStatus`].
    AddPoolGroup { pool: PoolId, raid: RaidLevel, disks: Vec<DiskRef>, wipe: bool },
    /// Checks whether `removePoolGroup` could begin, changing nothing. Replies with `null`.
    PlanRemoval { pool: PoolId, group: u32 },
    /// Moves a group's data to the others under load, and frees its disks. It fails with `not-enough-space`, or with
    /// `io-error` at data that cannot be read. If it fails, is cancelled or is cut short, the group stays, and what has moved
    /// has moved. It takes no turn while it copies. Replies with `null`.
    RemovePoolGroup { pool: PoolId, group: u32 },
    /// Makes that fail with `cancelled`. Replies with `null`.
    CancelRemoval { pool: PoolId },
    /// Checks the maps of an open pool that nothing is using. Replies with [`super::MapReport`].
    VerifyPool { id: PoolId },
    /// The same for a stopped pool, on these disks, without claiming or changing them. Replies with [`super::MapReport`].
    InspectPool { paths: Vec<String> },
    /// Gives the place of `old` to `new`: by a copy if `old` works, or else by a rebuild. Naming one disk as both puts it
    /// back, or calls its copy off. Replies with [`super::PoolStatus`] once the labels say so. The work goes on by
    /// itself, also after a restart.
    ReplacePoolDisk { pool: PoolId, old: DiskId, new: DiskRef, wipe: bool },
    /// Reads all that was written, at any level, and mends what it can. It takes no turn, and fails with `cancelled` if
    /// the pool is closed or loses a disk. Replies with [`super::ScrubReport`].
    ScrubPool { id: PoolId, from_progress: Option<f64> },
    /// Rewrites what is undecided on this disk from the others. Replies with [`super::ScrubReport`].
    DistrustPoolDisk { pool: PoolId, disk: DiskId },
    /// Replies with `null`.
    CancelScrub { id: PoolId },
    /// Closes the pool's virtual disks, flushes, and lets go of its disks. Replies with `null`.
    ClosePool { id: PoolId },
    /// Releases the disks of an open pool that has no virtual disks. Replies with `null`.
    DeletePool { id: PoolId },

    /// Records a virtual disk in its pool's labels; `openVirtualDisk` comes next. A clone lies in its origin's pool, and
    /// is at least as large as the snapshot. With a `replica` text it is one from the start. Replies with `null`.
    CreateVirtualDisk {
        id: VirtualDiskId,
        pool: PoolId,
        name: String,
        size_bytes: u64,
        #[serde(default)]
        thin: bool,
        clone_of: Option<SnapshotRef>,
        replica: Option<String>,
    },
    /// Brings a virtual disk up with the cache that its label records. `ssds` are the cache's SSDs
    /// that could be found. Replies with [`super::VirtualDiskStatus`]. Opening an open one only replies.
    /// Its pool may be on any loop. It fails with `disk-in-use` if another loop has it.
    ///
    /// An SSD that is not among them is ejected for good, unless it may hold the last copy of dirty data. Then
    /// the virtual disk opens `offline`, with `hasLoss` and `needsReopening`, and no label is changed.
    ///
    /// It fails with `moved` if this is what a move has left behind.
    ///
    /// The advisor's sample is kept in `sampleFile`, which the engine makes in a folder that exists. The caller deletes
    /// it after `deleteVirtualDisk`.
    OpenVirtualDisk { id: VirtualDiskId, backing: Backing, ssds: Vec<DiskRef>, sample_file: Option<String> },
    /// Closes a virtual disk of a pool on its loop, and opens it on the one that is given this, with the same handle and
    /// statistics. No request may be sent meanwhile. Commands wait. It fails with `busy`, changing nothing, while a command, a
    /// view or a rollback uses it, or unless its cache is loaded and works with all of `ssds`. After any other failure it is
    /// where it was, or closed. Replies with [`super::VirtualDiskStatus`].
    HandOverVirtualDisk { id: VirtualDiskId, ssds: Vec<DiskRef>, sample_file: Option<String> },
    /// Says whether the disks under an open virtual disk seek, as all but Ceph's are taken to at first, and what the
    /// ratings of its SSDs let them be written. It is not stored. Does no I/O, and replies with `null`.
    SetConditions { virtual_disk: VirtualDiskId, seeks: bool, rated_bytes_per_day: Option<u64> },
    /// Replies with [`super::VirtualDiskStatus`].
    GrowVirtualDisk { id: VirtualDiskId, size_bytes: u64 },
    /// Renames an open virtual disk in its record, and on its SSDs. Replies with `null`.
    RenameVirtualDisk { id: VirtualDiskId, name: String },
    /// Replaces an open virtual disk's limits in its record. They hold at once. Replies with `null`.
    SetLimits { virtual_disk: VirtualDiskId, limits: Limits },
    /// Makes an open virtual disk in a pool thin, which frees what it has not written, or keeps all its space for it. That
    /// may fail with `not-enough-space`. Replies with `null`.
    SetThin { virtual_disk: VirtualDiskId, thin: bool },
    /// Copies an open virtual disk into another open pool under load, switches to the copy with its record and its cache,
    /// and frees the original's space. An adopted disk is let go, and the caller deletes its state file. An RBD image is
    /// `not-supported`. Without `thin`, the copy is thin if the original is. It takes no turn while it copies.
    ///
    /// Its snapshots go along, and a clone becomes a full copy. It is `busy` during a rollback.
    ///
    /// The virtual disk keeps its loop and its handle. The pool may
    /// be on any loop. After a failure it has not moved, unless it `needsReopening`. Then, as after a crash, it has if the new
    /// pool lists it without `isArriving`, or the original is `moved`. Then `completeMove` must come before it is opened.
    /// Either way, `dropMoveRemains` frees the other copy. Replies with `null`.
    MoveVirtualDisk { id: VirtualDiskId, pool: PoolId, thin: Option<bool> },
    /// Makes that fail with `cancelled`, unless it is switching already. Replies with `null`.
    CancelMove { virtual_disk: VirtualDiskId },
    /// Lets the copy in this pool count. Only for one whose original is `moved`. Replies with `null`.
    CompleteMove { id: VirtualDiskId, pool: PoolId },
    /// Deletes what this pool lists with `isArriving` or `movedTo`, and nothing else. Replies with `null`.
    DropMoveRemains { id: VirtualDiskId, pool: PoolId },
    /// Durably stores a virtual disk's export in its pool's catalog. The engine does not read the text, and a move takes it
    /// along. It goes to the pool's loop, and the virtual disk need not be open. More than the label has room for is
    /// `not-enough-space`. Replies with `null`.
    SetExport { pool: PoolId, virtual_disk: VirtualDiskId, text: String },
    /// Replies with a [`super::StoredExport`] for each virtual disk that has one. Does no I/O.
    Exports { pool: PoolId },
    /// Replies with the text of one, which is empty if it has none. Does no I/O.
    Export { pool: PoolId, virtual_disk: VirtualDiskId },
    /// Durably stores hosts' reservations with the virtual disk's record. The engine does not read the text. It takes no
    /// turn. More than 48 KiB, or than the pool's label has room for, is `not-enough-space`. Replies with `null`.
    SetReservations { virtual_disk: VirtualDiskId, text: String },
    /// Replies with that text, which is empty at first. Does no I/O.
    Reservations { virtual_disk: VirtualDiskId },
    /// Waits for requests in flight, flushes, and retires the handle. Replies with `null`.
    CloseVirtualDisk { id: VirtualDiskId },
    /// Removes the cache, closes the virtual disk, and frees its space in `pool` (`null` for an
    /// adopted disk or an image, whose data stays). It need not be open. An open adopted disk with dirty data is refused
    /// with `cache-dirty`, or `dirty-data-unreachable`.
    /// Its snapshots go with it, but its clones stay whole. It fails with `snapshot-locked`, changing nothing, if a lock
    /// lasts beyond `now`, or without `now` if there ever was one. Replies with `null`.
    DeleteVirtualDisk { id: VirtualDiskId, pool: Option<PoolId>, now: Option<u64> },

    /// Takes one snapshot of open virtual disks in pools, at one instant, with one id. It may go to any loop, and takes no
    /// turn. It fails with `already-exists` for a name or an id, with `busy` during a move or a rollback, and with
    /// `not-enough-space` if a disk that is not thin could then run out. After a failure none has it. After a crash some
    /// may. Replies with `null`.
    TakeSnapshot { virtual_disks: Vec<VirtualDiskId>, snapshot: NewSnapshot },
    /// Replies with a list of [`super::SnapshotStatus`], from the oldest. It goes to the pool's loop, and the virtual disk
    /// need not be open. It does no I/O, unless it is to `measure` their unique bytes, for at most a third of a second.
    Snapshots { pool: PoolId, virtual_disk: VirtualDiskId, measure: bool },
    /// Deletes all of these snapshots of an open virtual disk, or none. Their space comes free in the background. It fails
    /// with `snapshot-locked`, and with `busy` during a move, or a rollback to one of them. Replies with `null`.
    DeleteSnapshots { virtual_disk: VirtualDiskId, snapshots: Vec<SnapshotId>, now: u64 },
    /// A lock cannot be shortened: that is `snapshot-locked`. It is `busy` during a move. Replies with `null`.
    LockSnapshot { virtual_disk: VirtualDiskId, snapshot: SnapshotId, until: u64 },
    /// Takes an open virtual disk offline, keeps its present state as the snapshot `keep`, and writes back into it what has
    /// changed since `snapshot`. Once that has begun it goes on by itself, also after a failure or a crash, and another
    /// rollback can take its place, which then keeps nothing. The handle stays. Replies with `null` when it has ended.
    RollBack { virtual_disk: VirtualDiskId, snapshot: SnapshotId, keep: Option<NewSnapshot> },
    /// Lists up to `limit` ranges in which two snapshots of an open virtual disk may differ, to 4 KiB, or without `since`
    /// those where the snapshot has no hole. Replies with [`super::Changes`].
    SnapshotChanges {
        virtual_disk: VirtualDiskId,
        snapshot: SnapshotId,
        since: Option<SnapshotId>,
        from_bytes: u64,
        limit: u32,
    },
    /// Gives a handle for reading a snapshot of an open virtual disk, on that disk's loop. Changes fail with `read-only`, and
    /// all requests with `offline` once the snapshot is deleted or the virtual disk closed. With `since`, a map request calls
    /// what has not changed a hole. Replies with [`super::OpenedView`].
    OpenSnapshot { virtual_disk: VirtualDiskId, snapshot: SnapshotId, since: Option<SnapshotId> },
    /// Gives a handle that reads and changes an open replica itself, for as long as that is one. Replies with
    /// [`super::OpenedView`].
    OpenReceiver { virtual_disk: VirtualDiskId },
    /// Retires either kind of handle, once its requests have ended. Replies with `null`, also for an unknown one.
    CloseView { handle: u32 },
    /// Durably makes an open virtual disk in a pool a replica, or with an empty text an ordinary one. Hosts read a replica's
    /// newest snapshot, and their changes fail with `read-only`. What was received after that snapshot shows once it is
    /// ordinary, so `rollBack` comes first. The engine does not read the text. Replies with `null`.
    SetReplica { virtual_disk: VirtualDiskId, text: String },
    /// Durably stores a text with an open virtual disk in a pool, which a move takes along. Replies with `null`.
    SetSchedule { virtual_disk: VirtualDiskId, text: String },

    /// Sizes a shared cache, changing nothing. Replies with [`super::SharedCachePlan`].
    PlanSharedCache { ssd_sizes_bytes: Vec<u64>, mirror: bool, size_bytes: Option<u64> },
    /// Makes and opens a shared cache, or changes the SSDs, the mirroring or the size of an open one. Without `sizeBytes`,
    /// each SSD of an open one goes on giving as much. Tenants give space back by themselves, and follow the rest at their
    /// next `setCache`; repeating this then frees the SSDs that have left. All commands on one shared cache go to one
    /// loop, but its tenants may be on any. Replies with [`super::SharedCacheStatus`].
    SetSharedCache {
        id: SharedCacheId,
        name: String,
        disks: Vec<DiskRef>,
        mirror: bool,
        size_bytes: Option<u64>,
        wipe: bool,
    },
    /// Turns a virtual disk's own cache into a new shared one, in place, and keeps what it holds. It goes to the virtual
    /// disk's loop, and `openSharedCache` follows it. That also finishes one that a crash has cut short. Replies with
    /// [`super::VirtualDiskStatus`].
    ShareCache { virtual_disk: VirtualDiskId, id: SharedCacheId, name: String, size_bytes: Option<u64> },
    /// Opens it with whichever of `disks` can be read, even none, or tries them again. It comes before the opening
    /// of any tenant. Replies with [`super::SharedCacheStatus`].
    OpenSharedCache { id: SharedCacheId, disks: Vec<DiskRef> },
    /// Fails with `not-empty` while a tenant is open. Replies with `null`.
    CloseSharedCache { id: SharedCacheId },
    /// Releases the SSDs of an open shared cache in which nobody has space. Replies with `null`.
    DeleteSharedCache { id: SharedCacheId },
    /// Gives up the space, with any dirty data, of a virtual disk that is not open as a tenant. Replies with `null`.
    LeaveSharedCache { id: SharedCacheId, virtual_disk: VirtualDiskId },

    /// Checks settings and sizes a cache, changing nothing. With `settings.share`, it is for the largest share that
    /// `virtualDisk` could get. Replies with [`super::CachePlan`].
    PlanCache {
        settings: CacheSettings,
        ssd_sizes_bytes: Vec<u64>,
        virtual_disk_bytes: u64,
        virtual_disk: Option<VirtualDiskId>,
    },
    /// Replies with a [`super::RaidPlan`] for each level.
    PlanRaid { disk_sizes_bytes: Vec<u64> },
    /// Replies with whether the members that are `usable`, in their group's order, hold all of its data.
    RaidSurvives { raid: RaidLevel, usable: Vec<bool> },
    /// Replies with the SSDs' ids as `setCache` would group them, partners side by side.
    PlanPairs { virtual_disk: VirtualDiskId, settings: CacheSettings, ssds: Vec<SsdSize> },
    /// Replies with the bytes that pins take once they are widened to whole blocks and joined.
    PlanPins { pins: Vec<Extent>, block_bytes: u64, virtual_disk_bytes: u64 },
    /// Checks the settings of a trace's replay, and replies with the most RAM that it takes.
    PlanReplay { settings: CacheSettings },
    /// Enables or changes the cache under load. Repeating it changes nothing, except that a failed
    /// or missing SSD in `ssds` is tried again, empty. `path` may be empty for a member that is
    /// missing. After a failure, `status` tells which cache stands.
    /// It drains the cache first if it takes an SSD or capacity away, changes the type or the mirror, or
    /// turns write-back off. An SSD that joins a mirror is given the journal before this replies.
    /// With `settings.share` it takes the shared cache's SSDs in place of `ssds`, and waits for the minimum share.
    /// Replies with [`super::VirtualDiskStatus`].
    SetCache {
        virtual_disk: VirtualDiskId,
        settings: CacheSettings,
        ssds: Vec<DiskRef>,
        wipe: bool,
        /// For a virtual disk without a cache. One that has a cache keeps its pins, whatever else changes.
        #[serde(default)]
        pins: Vec<Extent>,
    },
    /// Drains and removes the cache under load and releases the SSDs that still work. Replies with `null`.
    RemoveCache { virtual_disk: VirtualDiskId },
    /// Drains the cache: writes pass it by until nothing is dirty. A drain fails, and keeps the dirty data,
    /// if the hard disks keep failing or some of it is damaged. Replies with `null`.
    WriteBack { virtual_disk: VirtualDiskId },
    /// Makes the drain that is under way, if any, fail with `cancelled`. Replies with `null`.
    CancelDrain { virtual_disk: VirtualDiskId },
    /// Replies with the list of `{offsetBytes, lengthBytes}` where `acceptLoss` may bring older data back: damaged
    /// sub-blocks exactly, or, with whole SSDs gone, 256ths of the virtual disk. Does no I/O.
    LostRanges { virtual_disk: VirtualDiskId },
    /// Gives those ranges up, and replies with them. An offline virtual disk must then be closed and opened. Its pending
    /// snapshots are marked with `hasLoss`.
    AcceptLoss { virtual_disk: VirtualDiskId },
    /// Loads a range, or as much of its beginning as the cache holds, by long reads that give way to hosts. What
    /// is cached already is skipped. `warmedBytes` in the statistics rises by the length covered. It takes no turn,
    /// and fails with `cancelled` if the cache is removed or closed meanwhile. Replies with `null`.
    WarmCache { virtual_disk: VirtualDiskId, range: Extent, bytes_per_second: Option<u64> },
    /// Makes every `warmCache` that is under way fail with `cancelled`. Replies with `null`.
    CancelWarming { virtual_disk: VirtualDiskId },
    /// Replaces the pinned ranges, and replies with them widened to whole blocks and joined. Loading them is left
    /// to `warmCache`; after a start or a change of SSDs the engine does it. More than `pinLimitBytes` is refused
    /// with `not-enough-space`, as is a `setCache` that would leave less.
    SetPins { virtual_disk: VirtualDiskId, pins: Vec<Extent> },
    /// Replies with a list of [`super::LoadedPin`]. Does no I/O.
    LoadedPins { virtual_disk: VirtualDiskId },
    /// Replies with [`super::Advice`], after seconds of work on another thread. The caller bounds how often.
    Advise { virtual_disk: VirtualDiskId, largest_bytes: u64 },
    /// Replies with [`super::Statistics`]. Does no I/O.
    Statistics { virtual_disk: VirtualDiskId },
    /// Replies with a list of [`super::NamedStatistics`], one for each open virtual disk. Does no I/O.
    AllStatistics,
    /// Replies with a list of [`super::Totals`], one for each open virtual disk. Does no I/O.
    Totals,
    /// As `totals`, for the virtual disks that have had a request or have changed in the last five seconds.
    RecentTotals,
    /// Replies with [`super::StatusChanges`]: what differs from the reply that had the serial number `since`, or everything if
    /// that was not the last. Virtual disks that have been left alone are looked at a few at a time, unless they are
    /// `named` or it is to be `thorough`. Does no I/O.
    StatusChanges { since: u64, thorough: bool, named: Vec<VirtualDiskId> },
    /// Replies with a list of [`super::Contender`], for this loop's pools and virtual disks. Does no I/O.
    Contention,
    /// Replies with [`super::HeatMap`]. Does no I/O.
    HeatMap { virtual_disk: VirtualDiskId },
}
