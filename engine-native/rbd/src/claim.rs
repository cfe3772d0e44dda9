//! Becoming an image's owner. "Ours" is any client that this virtual disk has had.
//!
//! | Lock | Stamp | Unasked | `Take` | `TakeOver` | The cache |
//! | --- | --- | --- | --- | --- | --- |
//! | Ours | Ours | Taken | Taken | Taken | Stands |
//! | Free | Ours, released | Taken | Taken | Taken | Stands |
//! | Free | Ours, not released: the lock was broken | Taken | Taken | Taken | Void |
//! | Free or ours | Another's, or none | Lost | Taken | Taken | Void |
//! | Another's | Any | Lost | Refused | Taken | Void |

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Error, ErrorKind, Holder, Image, Platform, Result};
use hotblock_format::{Custody, Stamp};

use crate::{LEASE, Ownership, in_time};

/// Allows for clocks that run at different rates.
const MARGIN: Duration = Duration::from_secs(1);
/// A request for the lock that was given up on may still be granted.
const ATTEMPTS_REMEMBERED: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// Carry on where this virtual disk left off, unless somebody else has had the image.
    Resume,
    /// The admin asks for the image, if nobody else holds it.
    Take,
    /// The admin asks for the image, whoever holds it.
    TakeOver,
}

pub struct Claimant<'a> {
    pub platform: Rc<dyn Platform>,
    pub image: Rc<dyn Image>,
    pub virtual_disk: &'a str,
    pub custody: Custody,
}

impl Claim {
    /// Needs no cluster.
    pub fn check(self, custody: &Custody) -> Result {
        custody.loss.as_ref().filter(|_| self == Self::Resume).map_or(Ok(()), |loss| Err(lost(loss)))
    }
}

pub(crate) fn lost(how: &str) -> Error {
    ErrorKind::DiskInUse.because(format_args!(
        "this appliance has lost the lock: {how}. Take the lock again to serve it here, or delete this virtual disk"
    ))
}

fn describe(holder: &Holder, stamp: Option<&Stamp>) -> String {
    let client = format!("{} at {}", holder.client, holder.address);
    match stamp.filter(|stamp| stamp.client == holder.client) {
        Some(stamp) => format!("the Hotblock virtual disk {:?} ({client})", stamp.virtual_disk),
        None => client,
    }
}

impl Claimant<'_> {
    /// `save` makes the custody durable. A failure drops the image, and with it the lock.
    pub async fn claim(mut self, claim: Claim, save: impl AsyncFn(Custody) -> Result) -> Result<Rc<Ownership>> {
        let image = Rc::clone(&self.image);
        if self.custody.image_id != image.id() {
            self.custody = Custody { image_id: image.id().into(), ..Custody::default() };
        }
        let holders = in_time(image.holders()).await?;
        let stored = in_time(image.stamp()).await?;
        let stamp = Stamp::decode(&stored);
        let is_ours = |client: &String| self.custody.clients.contains(client);
        let rival =
            holders.iter().find(|holder| !is_ours(&holder.client)).map(|holder| describe(holder, stamp.as_ref()));
        let had_it_last = stamp.as_ref().is_some_and(|stamp| is_ours(&stamp.client));
        let was_released = stamp.as_ref().is_some_and(|stamp| stamp.is_released);
        let is_unbroken = had_it_last && rival.is_none() && (was_released || !holders.is_empty());
        self.custody.cache_is_void |= !is_unbroken;

        if claim == Claim::Resume && (rival.is_some() || !had_it_last) {
            let how = rival.map_or("the image has been used elsewhere".into(), |rival| format!("{rival} took it"));
            save(Custody { loss: Some(how.clone()), ..self.custody }).await?;
            return Err(lost(&how));
        }
        if let Some(rival) = rival.filter(|_| claim == Claim::Take) {
            return Err(ErrorKind::DiskInUse
                .because(format_args!("it is locked by {rival}. Release it there, or take it over")));
        }
        self.enlist(stamp.as_ref());
        save(self.custody).await?;

        // An owner whose lock was broken by hand may not have been fenced, and may have writes in flight.
        let unreleased = stamp.filter(|stamp| !stamp.is_released).map(|stamp| stamp.address);
        let mut addresses: Vec<_> = holders.iter().map(|holder| holder.address.clone()).chain(unreleased).collect();
        addresses.dedup();
        for address in addresses {
            in_time(image.fence(address)).await?;
        }
        for holder in holders {
            in_time(image.break_lock(holder)).await?;
        }
        let own = lock(&*image, self.virtual_disk, stored.clone()).await?;
        if !stored.is_empty() && !was_released {
            hotblock_rt::sleep(LEASE + MARGIN).await;
        }
        Ownership::begin(self.platform, image, own).await
    }

    fn enlist(&mut self, stamp: Option<&Stamp>) {
        let clients = &mut self.custody.clients;
        if clients.len() >= ATTEMPTS_REMEMBERED {
            clients.remove(usize::from(stamp.is_some_and(|stamp| stamp.client == clients[0])));
        }
        clients.push(self.image.client().into());
        self.custody.loss = None;
    }
}

/// Takes the lock, and stamps the image unless its stamp has changed since it was judged.
async fn lock(image: &dyn Image, virtual_disk: &str, judged: Vec<u8>) -> Result<Stamp> {
    let raced = || ErrorKind::Offline.because("another client reached for it at the same moment; try again");
    in_time(image.lock()).await?;
    let own = in_time(image.holders()).await?.into_iter().find(|holder| holder.client == image.client());
    let Holder { client, address, .. } = own.ok_or_else(raced)?;
    let stamp = Stamp { virtual_disk: virtual_disk.into(), client, address, is_released: false };
    if in_time(image.swap_stamp(judged, stamp.encode())).await? { Ok(stamp) } else { Err(raced()) }
}
