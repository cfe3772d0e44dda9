-- Both hold JSON. A peer's token is sent to it, so it cannot be hashed. What a replica is, its pool's labels say.
create table peer (
    name varchar primary key,
    settings varchar not null
);

create table replication (
    virtual_disk_id uuid primary key,
    content varchar not null
);
