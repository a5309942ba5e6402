CREATE TABLE pack_state (
  -- One row once a load has succeeded, even a load of no packs.
  format INTEGER PRIMARY KEY -- the save format of the release that loaded them
) STRICT;

INSERT INTO pack_state SELECT 1 FROM counters WHERE name = 'packs_loaded';
DELETE FROM counters WHERE name = 'packs_loaded';
