-- The disks' labels are the authority on pools, virtual disks and caches. These tables follow them,
-- and remember what to look for while the disks are away.

create table disk (
    id uuid primary key,
    path varchar not null,
    kind varchar not null,
    media varchar not null,
    size_bytes bigint not null,
    sector_bytes int not null,
    model varchar,
    serial varchar,
    hardware_id varchar,
    simulated boolean not null,
    content_kind varchar not null,
    content_description varchar,
    content_disk_id uuid,
    content_owner uuid,
    content_owner_name varchar,
    -- A claim is stored before the disk is labelled. One whose owner has no row is undone at the start.
    use_role varchar,
    use_owner uuid,
    use_name varchar
);

create table pool (
    id uuid primary key,
    name varchar not null unique,
    raid varchar not null,
    capacity_bytes bigint not null
);

create table virtual_disk (
    id uuid primary key,
    name varchar not null unique,
    size_bytes bigint not null,
    pool_id uuid references pool (id),
    adopted_disk_id uuid references disk (id),
    exclusive boolean not null,
    -- JSON: the cache as the label last described it.
    cache varchar
);

-- Virtual disks that must not exist: half made, or deleted but perhaps still in their pool's labels.
create table virtual_disk_leftover (
    id uuid primary key,
    pool_id uuid
);
