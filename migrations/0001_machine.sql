CREATE TABLE stores (
  -- What each store block holds. An empty store has no rows.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  resource TEXT NOT NULL,
  amount   INTEGER NOT NULL,
  PRIMARY KEY (x, y, z, resource)
) STRICT, WITHOUT ROWID;

CREATE TABLE store_links (
  -- Conveyors and pipes. Each moves up to `amount` at the ticks made + ticks, made + 2 * ticks, and so on.
  from_x INTEGER NOT NULL, from_y INTEGER NOT NULL, from_z INTEGER NOT NULL,
  to_x INTEGER NOT NULL, to_y INTEGER NOT NULL, to_z INTEGER NOT NULL,
  resource TEXT,  -- null for anything
  amount   INTEGER NOT NULL,
  ticks    INTEGER NOT NULL,
  made     INTEGER NOT NULL,
  PRIMARY KEY (from_x, from_y, from_z, to_x, to_y, to_z)
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
  -- Recipes under way, by the core block that they live on. Their inputs have left the stores.
  -- At tick t a job has done + rate * (t - since) of its work behind it.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  scope   TEXT NOT NULL,     -- multiblock or assembly
  machine TEXT NOT NULL,     -- the definition of that
  recipe  TEXT NOT NULL,
  terms   TEXT NOT NULL,     -- the recipe as it was when the job began, in JSON
  batch   INTEGER NOT NULL,  -- multiplies its inputs, outputs and watts
  ticks   INTEGER NOT NULL,  -- how long it takes at full power
  work    INTEGER NOT NULL,  -- ticks, or for a generator milliwatt-ticks (20,000 to the joule)
  done    INTEGER NOT NULL,
  since   INTEGER NOT NULL,
  rate    INTEGER NOT NULL,  -- 0 while it is held
  supply  INTEGER NOT NULL,  -- on the last tick: 1 if it was powered, or the milliwatts taken from a generator
  PRIMARY KEY (x, y, z, scope, machine)
) STRICT, WITHOUT ROWID;
