CREATE TABLE checksums (
  -- One row for each table and view of the format. Millwright adds the rows after the last migration, together
  -- with triggers that set row_checksum to null when another program edits a table.
  name            TEXT PRIMARY KEY,
  schema_checksum INTEGER NOT NULL, -- of its CREATE statement and those of its triggers
  row_checksum    INTEGER,          -- the sum of the checksums of its rows; 0 for a view or a log
  commit_number   INTEGER NOT NULL  -- of the last commit that changed it, not counting appends to a log
) STRICT, WITHOUT ROWID;

CREATE TABLE redo_log (
  -- Changes to blocks and to the tables that ticks rewrite, one row for each commit, until a checkpoint has
  -- applied them.
  id                 INTEGER PRIMARY KEY, -- the commit number
  previous_tick      INTEGER NOT NULL,    -- the tick of the commit before
  edits              BLOB,                -- a palette of names, then positions and their blocks; null if no block changed
  rewritten_sections BLOB NOT NULL,       -- the keys of the sections that the commit wrote whole
  operations         BLOB NOT NULL,       -- puts and erases of rows; zstd if there are many
  checksum           INTEGER              -- of the other columns; null in a row that format 1 wrote
) STRICT;

INSERT INTO redo_log
  SELECT id, coalesce((SELECT value FROM counters WHERE name = 'tick'), 0), edits, x'', x'', NULL FROM block_log;

DROP TABLE block_log;

CREATE VIEW block_log AS
  -- The edits that `sections` may lack. Earlier edits no longer apply to a row's rewritten_sections.
  SELECT id, edits, rewritten_sections FROM redo_log WHERE edits IS NOT NULL;

CREATE TABLE checkpoint_progress (
  -- The tables that an unfinished checkpoint has reached.
  name     TEXT PRIMARY KEY,
  tick     INTEGER NOT NULL, -- the rows up to last_key are as of this tick
  last_key TEXT NOT NULL     -- a JSON array
) STRICT, WITHOUT ROWID;

CREATE TABLE last_run (
  -- At most one row, and none in a backup. It ties world.db-ack to this file.
  id INTEGER PRIMARY KEY -- random, and new at each start
) STRICT;

DROP VIEW power_charges;

CREATE VIEW power_charges AS
  -- What each cell held at the tick as of which power_cells has its row.
  SELECT x, y, z, node,
    (stored + rate_mw * (coalesce(
      (SELECT tick FROM checkpoint_progress WHERE name = 'power_cells' AND (x, y, z, node) <= (
        json_extract(last_key, '$[0]'), json_extract(last_key, '$[1]'),
        json_extract(last_key, '$[2]'), json_extract(last_key, '$[3]'))),
      (SELECT previous_tick FROM redo_log ORDER BY id LIMIT 1),
      (SELECT value FROM counters WHERE name = 'tick'),
      0) - since)) / 20000.0 AS joules,
    rate_mw / 1000.0 AS watts
  FROM power_cells;

CREATE TRIGGER keep_deleted_member AFTER DELETE ON assembly_members WHEN old.instance > 0 BEGIN
  -- Runs only for manual edits. No instance has a negative id, so the assembly opens as partial.
  INSERT OR REPLACE INTO assembly_members VALUES (-old.instance, old.assembly, old.role);
END;
