CREATE TABLE world_identity (
  -- One row, from the first commit on. A backup keeps it.
  world_id TEXT PRIMARY KEY -- 32 random hexadecimal digits
) STRICT, WITHOUT ROWID;

CREATE TABLE world_epoch (
  -- At most one row, and none in a backup, so that a world that starts from a backup gets a new epoch.
  epoch INTEGER PRIMARY KEY -- when it began, in microseconds since 1970
) STRICT;
