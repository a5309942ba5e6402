ALTER TABLE stores RENAME TO stores_format1;

CREATE TABLE stores (
  -- What each store holds. At tick t that is amount + rate * (t - since). An empty store has no rows.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  store    TEXT NOT NULL,     -- its name in the block's `stores`; empty for a `store`
  resource TEXT NOT NULL,
  amount   INTEGER NOT NULL,
  rate     INTEGER NOT NULL,  -- 0 unless a job takes or adds it on each tick
  since    INTEGER NOT NULL,
  PRIMARY KEY (x, y, z, store, resource)
) STRICT, WITHOUT ROWID;

INSERT INTO stores SELECT x, y, z, '', resource, amount, 0, 0 FROM stores_format1;

DROP TABLE stores_format1;

ALTER TABLE store_links RENAME TO store_links_format1;

CREATE TABLE store_links (
  -- Conveyors. Each moves up to `amount` at the ticks made + ticks, made + 2 * ticks, and so on.
  from_x INTEGER NOT NULL, from_y INTEGER NOT NULL, from_z INTEGER NOT NULL,
  to_x INTEGER NOT NULL, to_y INTEGER NOT NULL, to_z INTEGER NOT NULL,
  resource   TEXT NOT NULL,  -- resources and #tags, with commas between; empty for anything
  from_store TEXT NOT NULL,  -- empty unless it uses one named store
  to_store   TEXT NOT NULL,
  amount     INTEGER NOT NULL,
  ticks      INTEGER NOT NULL,
  made       INTEGER NOT NULL,
  PRIMARY KEY (from_x, from_y, from_z, to_x, to_y, to_z, resource, from_store, to_store)
) STRICT, WITHOUT ROWID;

INSERT INTO store_links
SELECT from_x, from_y, from_z, to_x, to_y, to_z, coalesce(resource, ''), '', '', amount, ticks, made
FROM store_links_format1;

DROP TABLE store_links_format1;

CREATE TABLE store_link_turns (
  -- When each link last moved something. Turns come from the counter next_turn; the lowest goes first.
  from_x INTEGER NOT NULL, from_y INTEGER NOT NULL, from_z INTEGER NOT NULL,
  to_x INTEGER NOT NULL, to_y INTEGER NOT NULL, to_z INTEGER NOT NULL,
  resource TEXT NOT NULL, from_store TEXT NOT NULL, to_store TEXT NOT NULL,
  turn INTEGER NOT NULL,
  PRIMARY KEY (from_x, from_y, from_z, to_x, to_y, to_z, resource, from_store, to_store)
) STRICT, WITHOUT ROWID;

CREATE TABLE pipes (
  -- The pipes that have settings or are extractors.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  accepts  TEXT NOT NULL,  -- resources and #tags, with commas between; empty for anything
  priority INTEGER NOT NULL,
  made     INTEGER,        -- the tick from which an extractor's period is counted
  PRIMARY KEY (x, y, z)
) STRICT, WITHOUT ROWID;

CREATE TABLE pipe_turns (
  -- When a pipe last delivered to the store on one side, or last extracted.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  side TEXT NOT NULL,  -- a direction; empty for an extraction
  turn INTEGER NOT NULL,
  PRIMARY KEY (x, y, z, side)
) STRICT, WITHOUT ROWID;
