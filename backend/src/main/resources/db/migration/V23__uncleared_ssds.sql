-- SSDs that have left a cache, and may still hold its data. The owner is that cache's virtual disk, or shared cache.
create table uncleared_ssd (
    disk uuid primary key,
    owner uuid not null
);
