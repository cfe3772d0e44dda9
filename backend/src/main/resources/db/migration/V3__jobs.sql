create table job (
    id       uuid primary key,
    sequence bigint generated always as identity unique,
    kind     varchar not null,
    subject  varchar not null,
    state    varchar(16) not null,
    progress double precision default 0 not null,
    -- JSON.
    result   varchar,
    error    varchar,
    created  timestamp with time zone not null,
    started  timestamp with time zone,
    ended    timestamp with time zone
);
