//! A site's commands on snapshots, which are named by their numbers.

use std::ops::Range;

use hotblock_block::Pages;
use hotblock_engine::Request;
use serde_json::{Value, json};
use uuid::Uuid;

use super::site::{Outcome, Site};

fn new_snapshot(number: u64) -> Value {
    json!({"id": Site::snapshot_id(number), "name": format!("s{number}"), "kind": "manual", "createdAt": number})
}

impl Site {
    pub fn snapshot_id(number: u64) -> Uuid {
        Uuid::from_u128(1000 + u128::from(number))
    }

    pub async fn pool_of(&self, disk: usize) -> usize {
        (self.status_of(disk).await["pool"] == json!(Self::pool_id(1))).into()
    }

    pub async fn take_snapshot(&self, disks: &[usize], number: u64) -> Outcome {
        let ids: Vec<_> = disks.iter().copied().map(Self::disk_id).collect();
        self.command(0, json!({"command": "takeSnapshot", "virtualDisks": ids, "snapshot": new_snapshot(number)})).await
    }

    pub async fn snapshots(&self, disk: usize) -> Vec<Value> {
        let fields = json!({"virtualDisk": Self::disk_id(disk), "measure": true});
        let listed = self.on_pool(self.pool_of(disk).await, "snapshots", "pool", fields).await;
        serde_json::from_value(listed.expect("snapshots can be listed")).expect("a list")
    }

    pub async fn delete_snapshot(&self, disk: usize, number: u64) -> Outcome {
        self.on_disk(
            disk,
            "deleteSnapshots",
            "virtualDisk",
            json!({"snapshots": [Self::snapshot_id(number)], "now": 0}),
        )
        .await
    }

    pub async fn roll_back(&self, disk: usize, goal: u64, keep: u64) -> Outcome {
        let fields = json!({"snapshot": Self::snapshot_id(goal), "keep": new_snapshot(keep)});
        self.on_disk(disk, "rollBack", "virtualDisk", fields).await
    }

    /// The caller gives it its model.
    pub async fn clone_disk(&self, disk: usize, origin: usize, number: u64, size_bytes: u64, thin: bool) -> Outcome {
        let (pool, of) = (
            self.pool_of(origin).await,
            json!({"virtualDisk": Self::disk_id(origin), "snapshot": Self::snapshot_id(number)}),
        );
        let fields = json!({"id": Self::disk_id(disk), "name": format!("vd{disk}"), "sizeBytes": size_bytes, "thin": thin, "cloneOf": of});
        self.on_pool(pool, "createVirtualDisk", "pool", fields).await?;
        self.open(disk, json!({"pool": Self::pool_id(pool)}), pool).await
    }

    /// Opens a view by this command, for one request.
    pub async fn on_view(&self, disk: usize, command: &str, fields: Value, request: Request<'_>) -> Result<(), String> {
        let handle = self.on_disk(disk, command, "virtualDisk", fields).await?["handle"].take();
        let number = self.loop_of(disk);
        let view = self.engine(number).view(handle.as_u64().expect("a handle") as u32).expect("it is open");
        let outcome = view.serve(request, false).await;
        self.command(number, json!({"command": "closeView", "handle": handle})).await?;
        outcome.map_err(|error| format!("{}: {error}", error.kind.code()))
    }

    pub async fn read_snapshot(&self, disk: usize, number: u64, range: Range<u64>) -> Result<Pages, String> {
        let mut data = Pages::new((range.end - range.start) as usize);
        data.fill(0xee);
        let read = Request::Read { offset: range.start, into: &mut data };
        self.on_view(disk, "openSnapshot", json!({"snapshot": Self::snapshot_id(number)}), read).await.map(|()| data)
    }

    /// All of them, asked for so many at a time.
    pub async fn changes(&self, disk: usize, number: u64, since: Option<u64>, limit: u64) -> Vec<Range<u64>> {
        let (mut ranges, mut next) = (Vec::new(), Some(0));
        while let Some(from) = next {
            let fields = json!({"snapshot": Self::snapshot_id(number), "since": since.map(Self::snapshot_id), "fromBytes": from, "limit": limit});
            let page = self.on_disk(disk, "snapshotChanges", "virtualDisk", fields).await.expect("lost data");
            for range in page["ranges"].as_array().expect("a list") {
                let [start, bytes] =
                    ["offsetBytes", "lengthBytes"].map(|field| range[field].as_u64().expect("a number"));
                ranges.push(start..start + bytes);
            }
            next = page["nextBytes"].as_u64();
        }
        ranges
    }
}
