//! Takes work to the loop that has its virtual disk, wherever it was asked for.

use std::rc::Rc;
use std::sync::Arc;

use hotblock_block::Result;
use hotblock_format::VirtualDiskId;
use hotblock_rt::Visit;

use crate::Engine;
use crate::loops::Mailbox;
use crate::protocol::Command;

impl Command {
    /// The virtual disk on whose loop it runs, if that is open.
    fn virtual_disk(&self) -> Option<VirtualDiskId> {
        match *self {
            Self::GrowVirtualDisk { id, .. }
            | Self::RenameVirtualDisk { id, .. }
            | Self::MoveVirtualDisk { id, .. }
            | Self::CloseVirtualDisk { id }
            | Self::DeleteVirtualDisk { id, .. } => Some(id),
            Self::SetConditions { virtual_disk, .. }
            | Self::SetLimits { virtual_disk, .. }
            | Self::SetThin { virtual_disk, .. }
            | Self::CancelMove { virtual_disk }
            | Self::SetReservations { virtual_disk, .. }
            | Self::Reservations { virtual_disk }
            | Self::DeleteSnapshots { virtual_disk, .. }
            | Self::LockSnapshot { virtual_disk, .. }
            | Self::RollBack { virtual_disk, .. }
            | Self::SnapshotChanges { virtual_disk, .. }
            | Self::OpenSnapshot { virtual_disk, .. }
            | Self::OpenReceiver { virtual_disk }
            | Self::SetReplica { virtual_disk, .. }
            | Self::SetSchedule { virtual_disk, .. }
            | Self::PlanPairs { virtual_disk, .. }
            | Self::SetCache { virtual_disk, .. }
            | Self::ShareCache { virtual_disk, .. }
            | Self::RemoveCache { virtual_disk }
            | Self::WriteBack { virtual_disk }
            | Self::CancelDrain { virtual_disk }
            | Self::LostRanges { virtual_disk }
            | Self::AcceptLoss { virtual_disk }
            | Self::WarmCache { virtual_disk, .. }
            | Self::CancelWarming { virtual_disk }
            | Self::SetPins { virtual_disk, .. }
            | Self::LoadedPins { virtual_disk }
            | Self::Advise { virtual_disk, .. }
            | Self::Statistics { virtual_disk }
            | Self::HeatMap { virtual_disk } => Some(virtual_disk),
            _ => None,
        }
    }
}

impl Engine {
    /// Waits for a handover of the virtual disk to end, and keeps another from beginning.
    pub(crate) async fn visit(&self, id: VirtualDiskId) -> Visit<'_, VirtualDiskId, Mailbox> {
        self.loops.virtual_disks.visit(id, &self.mailbox().wake).await
    }

    /// Runs `work` on the loop that has the virtual disk, or is opening or closing it. Nothing if there is none.
    pub(crate) async fn on_loop_of<T: Send + 'static>(
        &self,
        id: VirtualDiskId,
        work: impl AsyncFnOnce(Rc<Self>) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let visit = self.visit(id).await;
        let Some(there) = &visit.place else { return Ok(None) };
        there.ask(self.mailbox(), work).await.map(Some)
    }

    pub(crate) async fn route(&self, command: Command) -> Result<Vec<u8>> {
        let Some(id) = command.virtual_disk() else { return self.run(command).await };
        let visit = self.visit(id).await;
        match visit.place.as_ref().filter(|there| !Arc::ptr_eq(there, self.mailbox())) {
            Some(there) => there.ask(self.mailbox(), async |engine: Rc<Self>| engine.run(command).await).await,
            None => self.run(command).await,
        }
    }
}
