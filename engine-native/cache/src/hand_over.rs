//! Makes a cache with SSDs of its own a tenant of a shared cache on the same SSDs, while it serves.

use std::rc::Rc;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::{CacheSettings, Share, SsdLabel};
use hotblock_label::LabelledDisk;

use crate::Cache;

impl Cache {
    /// Fails unless all of its SSDs work, and have missed nothing.
    pub fn sound_ssds(&self) -> Result<Vec<Rc<LabelledDisk>>> {
        self.check_running()?;
        if let Some(group) = self.index.all_groups().iter().find(|group| !group.is_whole()) {
            let detail = format!("all of the cache's SSDs must work first ({})", group.error());
            return Err(ErrorKind::Offline.because(detail));
        }
        Ok(self.ssds().into_iter().flat_map(|ssd| ssd.disk).collect())
    }

    /// `convert` relabels the SSDs, and returns slices with its label that lie exactly where the cache does. Meanwhile nothing
    /// is written beyond the cache's slots, or to a label. If it fails, the SSDs get their own labels back.
    pub async fn become_tenant<T>(
        &self,
        share: Share,
        convert: impl AsyncFnOnce(SsdLabel) -> Result<(Vec<LabelledDisk>, T)>,
    ) -> Result<T> {
        let _no_trims = self.trimmer.hold().await;
        let (labels, label) = self.label_writer.hold_labels().await?;
        self.sound_ssds()?;
        let (slices, outcome) = match convert(label).await {
            Ok(converted) => converted,
            Err(error) => {
                self.label_writer.restore_labels(labels).await;
                return Err(error);
            }
        };
        let (slices, groups): (Vec<_>, _) = (slices.into_iter().map(Rc::new).collect(), self.index.all_groups());
        let mut quiet = Vec::new();
        for group in &groups {
            quiet.push(group.hold_changes().await);
        }
        groups.iter().for_each(|group| group.move_to_slices(&slices));
        self.context.set_settings(CacheSettings { share: Some(share), size_bytes: None, ..self.settings() });
        self.index.edit(|policy| policy.make_elastic());
        let slots = groups.iter().map(|group| group.space.limit()).max().unwrap_or(0);
        self.sizer.set(u64::from(slots) * self.geometry().sub_block_bytes, false);
        self.sizer.apply();
        drop((quiet, labels));
        self.label_writer.note_change();
        // After a failure the record follows with the next commit, or at the next start.
        let _ = self.committer.commit().await;
        Ok(outcome)
    }
}
