-- The hash of the token that made this one, which is what a backup knows a token by.
alter table api_token add column made_by binary(32);

-- False for tokens from the time when no revocation was recorded.
alter table api_token add column traced boolean default false not null;

-- Revoked tokens and deleted users, which a restore must not bring back.
create table revocation (
    sha256  binary(32) primary key,
    arrival bigint generated always as identity unique,
    -- Whose token it was; null for a user.
    owner   varchar_ignorecase(63)
);
create index revocation_of_owner on revocation (owner, arrival);
