-- Where each disk was last seen, so that one that has died can still be found.
create table disk_bay (
    disk_id uuid primary key references disk (id) on delete cascade,
    enclosure varchar not null,
    component varchar not null,
    label varchar not null
);

-- SMART readings, ratings and test results, as JSON. A restored rating may come before its disk does.
create table disk_note (
    disk_id uuid not null,
    kind varchar not null,
    body varchar not null,
    primary key (disk_id, kind)
);
