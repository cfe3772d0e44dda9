create table audit (
    id bigint primary key,
    -- Its job has not ended.
    running boolean not null,
    -- What a search looks through, in lower case.
    words varchar not null,
    -- The entry as JSON.
    content varchar not null
);

create index audit_running on audit (running);
