CREATE TABLE multiblocks (
  -- The instances of multiblock definitions.
  id          INTEGER PRIMARY KEY,
  definition  TEXT NOT NULL,
  state       TEXT NOT NULL,    -- formed, dormant, or unformed: taken apart by hand, and kept from forming again
  core_x      INTEGER NOT NULL, -- the controller, else the first block by position
  core_y      INTEGER NOT NULL,
  core_z      INTEGER NOT NULL,
  min_x       INTEGER NOT NULL, -- the smallest box around its blocks
  min_y       INTEGER NOT NULL,
  min_z       INTEGER NOT NULL,
  max_x       INTEGER NOT NULL,
  max_y       INTEGER NOT NULL,
  max_z       INTEGER NOT NULL,
  stats       TEXT NOT NULL,    -- a JSON object
  formed_by   TEXT NOT NULL,
  variant     INTEGER NOT NULL, -- from 0
  orientation INTEGER NOT NULL, -- 0 to 3 face north, east, south and west; 4 to 23 are tipped; 24 and up mirrored
  origin_x    INTEGER NOT NULL, -- where the first symbol of the pattern's bottom layer lies
  origin_y    INTEGER NOT NULL,
  origin_z    INTEGER NOT NULL,
  size_x      INTEGER NOT NULL, -- of the pattern, before it is turned
  size_y      INTEGER NOT NULL,
  size_z      INTEGER NOT NULL,
  copies      BLOB NOT NULL,    -- a byte for each run of layers, bottom first: how often it occurs
  cells       BLOB NOT NULL     -- a bit for each position that the pattern covers, by x, then z, then y: its blocks
);
