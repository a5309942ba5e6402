-- The files whose names start with one number make that format version, in the order of their names.
-- A released format never changes: add files with the next number.

CREATE TABLE counters (
  -- Numbers that only grow: the tick, and the next id of each kind.
  name  TEXT PRIMARY KEY,
  value INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE sections (
  -- Cubes of 16 blocks a side that hold something other than air, as of the last fold of block_log.
  x      INTEGER NOT NULL, -- block coordinates divided by 16, rounded down
  y      INTEGER NOT NULL,
  z      INTEGER NOT NULL,
  blocks BLOB NOT NULL,    -- zstd of a palette of names and runs of cells
  PRIMARY KEY (x, y, z)
);

CREATE TABLE block_log (
  -- Edits that are not yet folded into sections, one row for each commit. Empty after a clean stop.
  id    INTEGER PRIMARY KEY, -- the order in which they apply
  edits BLOB NOT NULL        -- a palette of names, then positions and their blocks
);
