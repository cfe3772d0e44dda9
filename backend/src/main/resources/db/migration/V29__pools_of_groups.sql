-- JSON: the pool's RAID groups, as they last stood while it worked. Until now each pool was one.
alter table pool add raid_groups varchar default '[]' not null;
update pool set raid_groups = '[{"id":1,"raid":"' || raid || '","capacityBytes":' || capacity_bytes
    || ',"memberBytes":' || member_bytes
    || ',"disks":' || regexp_replace(members, '\{[^}]*"id":("[^"]+")[^}]*\}', '$1') || '}]';
-- A raid0 pool could not be scrubbed. It now gets the usual schedule.
update pool set scrub = '{"everyDays":30,"countedFrom":"'
    || formatdatetime(current_timestamp, 'yyyy-MM-dd''T''HH:mm:ss''Z''', 'en', 'UTC') || '"}'
    where raid = 'raid0';
alter table pool drop column raid;
alter table pool drop column member_bytes;
-- The group whose removal an admin has asked for, until that ends.
alter table pool add leaving_group int;

create table pool_repairs (
    pool_id uuid primary key references pool (id) on delete cascade,
    -- JSON: the pages that each disk had wrong, over all openings.
    content varchar not null
);

create table pool_growth (
    pool_id uuid primary key references pool (id) on delete cascade,
    -- JSON: how much its thin virtual disks have grown, hour by hour.
    content varchar not null
);

-- What the admin has agreed to wipe from each spare that serves any pool.
create table global_spare (
    disk_id uuid primary key references disk (id) on delete cascade,
    given_up varchar not null
);

alter table virtual_disk add thin boolean default false not null;
-- The name that it was made with, by which hosts know it for good.
alter table virtual_disk add export_name varchar;
update virtual_disk set export_name = name;
alter table virtual_disk alter column export_name set not null;
alter table virtual_disk add unique (export_name);

-- Moves of which it is not yet known how they ended. Such a virtual disk is not opened.
create table virtual_disk_move (
    virtual_disk_id uuid primary key references virtual_disk (id) on delete cascade,
    pool_id uuid not null
);

-- The other pool that may hold one that was deleted during such a move.
alter table virtual_disk_leftover add move_target uuid;

-- Tells whether the store or the pool's catalog has the newer export. It outlasts the export's deletion.
create table export_revision (
    virtual_disk_id uuid primary key references virtual_disk (id) on delete cascade,
    revision bigint not null,
    secrets_revision bigint not null,
    from_pool boolean not null
);
