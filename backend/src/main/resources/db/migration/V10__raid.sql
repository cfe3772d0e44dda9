alter table pool add member_bytes bigint default 0 not null;
-- JSON: the members in order, each with its state while the pool last worked.
alter table pool add members varchar default '[]' not null;
-- JSON: what the admin has agreed to wipe from each spare.
alter table pool add given_up varchar default '{}' not null;
-- JSON: the schedule, the last result, and how far an unfinished scrub has got.
alter table pool add scrub varchar default '{"everyDays": 0, "countedFrom": "1970-01-01T00:00:00Z"}' not null;
