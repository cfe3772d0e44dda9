//! Tells a pool's SSDs which strips are free, once no crash could want them back.

use std::rc::Rc;
use std::time::Duration;

use super::store::Store;

/// Some SSDs serve nothing else during a trim.
const BETWEEN_STEPS: Duration = Duration::from_millis(5);

impl Store {
    pub async fn trim_cleared(self: Rc<Self>) {
        let tasks = &self.labels.tasks;
        while tasks.answer(&self.log.has_cleared).await {
            let cleared = self.log.cleared.take();
            let parts =
                cleared.iter().flat_map(|range| self.zones.parts(range)).filter(|(zone, _)| zone.group.has_ssds());
            for (zone, piece) in parts.flat_map(|(_, part)| self.zones.pieces(part)) {
                {
                    let (_lock, mut rest) = (self.locks.lock(piece.clone()).await, piece);
                    while let Some(run) =
                        zone.strips.first_run(&rest, false).filter(|_| self.labels.check_running().is_ok())
                    {
                        rest.start = run.end;
                        if zone.group.first_begun(&zone.offsets_of(&run)).is_some() {
                            continue;
                        }
                        if self.log.first_clearing(&run).is_none() {
                            // A disk that cannot trim loses nothing by it.
                            let _ = zone.group.volume().trim(zone.offsets_of(&run)).await;
                        } else {
                            self.log.cleared.borrow_mut().insert(run);
                        }
                    }
                }
                if !tasks.pause(BETWEEN_STEPS).await {
                    return;
                }
            }
        }
    }
}
