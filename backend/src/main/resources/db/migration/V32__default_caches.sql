create table default_cache (
    pool_id uuid primary key references pool (id) on delete cascade,
    -- JSON: the settings of each new virtual disk's cache, with the id of the shared cache.
    content varchar not null
);

-- Virtual disks that are owed their pool's default cache. A row is written before its virtual disk is made.
create table awaited_cache (
    virtual_disk_id uuid primary key,
    pool_id uuid not null
);

-- Own caches that may be half-way to becoming shared ones. A row is written before any label changes.
create table cache_conversion (
    virtual_disk_id uuid primary key,
    -- JSON: the shared cache as it was planned.
    content varchar not null
);

-- Whether it has yet to take the room that its last change of SSDs may have brought.
alter table shared_cache add growth_pending boolean default false not null;
