-- Both hold JSON. A peer's token is sent to it, so it cannot be hashed. What a replica is, its pool's labels say.
create table peer (
    name varchar primary key,
    settings varchar not null
);

create table replication (
    virtual_disk_id uuid primary key,
    content varchar not null
);

-- Replicas that have lost dirty data since their labels last said how far a run had got.
create table replica_loss (
    virtual_disk_id uuid primary key
);
