-- Empty lets in every initiator name.
alter table export add column initiators varchar array default array[] not null;

-- CHAP computes with the secret itself, so a hash of it would not do.
alter table export add column chap_user varchar;
alter table export add column chap_secret varchar;
alter table export add column mutual_chap_user varchar;
alter table export add column mutual_chap_secret varchar;
