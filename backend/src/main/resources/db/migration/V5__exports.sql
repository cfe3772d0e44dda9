create table export (
    virtual_disk_id uuid primary key references virtual_disk (id) on delete cascade,
    protocols varchar array not null,
    -- Networks in CIDR notation.
    allow varchar array not null,
    read_only boolean not null
);
