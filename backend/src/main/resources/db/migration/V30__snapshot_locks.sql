-- The latest lock on a virtual disk's snapshots, for while its pool's labels cannot be read.
create table snapshot_lock (
    virtual_disk_id uuid primary key references virtual_disk (id) on delete cascade,
    locked_until_millis bigint not null
);
