CREATE TABLE script_storage (
  -- The items of millwright.storage and of the tables inside it, one row each.
  holder   INTEGER NOT NULL, -- the table that has the item; 0 is millwright.storage itself
  key_type TEXT NOT NULL,    -- integer or string
  key      TEXT NOT NULL,
  type     TEXT NOT NULL,    -- boolean, integer, float, string or table
  value    TEXT NOT NULL,    -- for a table, the holder of its own items
  PRIMARY KEY (holder, key_type, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE script_timers (
  -- What millwright.after has set. One that no script has a function for stays until one has.
  id   INTEGER PRIMARY KEY,
  due  INTEGER NOT NULL, -- the tick
  name TEXT NOT NULL,    -- as given to millwright.timer
  data TEXT NOT NULL     -- JSON
) STRICT;

CREATE TABLE script_state (
  -- At most one row.
  id          INTEGER PRIMARY KEY,
  random      INTEGER NOT NULL, -- the state of math.random
  initialised INTEGER NOT NULL  -- 1 once scripts have used storage while loading; a restart then does not repeat their writes
) STRICT;
