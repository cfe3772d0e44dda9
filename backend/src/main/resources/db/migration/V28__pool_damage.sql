-- Lost data is now listed in the pool's labels. A pool whose last scrub met some is scrubbed again, to find where.
update pool set scrub = replace(scrub, '"resumeAt":null', '"resumeAt":0.0') where regexp_like(scrub, '"lostBytes":[1-9]');
update pool set scrub = replace(scrub, '"lostBytes"', '"undecidedBytes":0,"corrected":[],"lostBytes"');
