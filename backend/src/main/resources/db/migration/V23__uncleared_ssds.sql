-- SSDs that have left a cache, and may still hold its data. The owner is that cache's virtual disk, or shared cache.
create table uncleared_ssd (
    disk uuid primary key,
    owner uuid not null,
    -- Its hardware id, or else its path, at the release.
    device varchar not null,
    -- The virtual disks that were known then, none of which needed it.
    tenants uuid array not null
);
