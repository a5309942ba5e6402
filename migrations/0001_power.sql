CREATE TABLE power_nodes (
  -- What `power set`, `power feed` and `power drain` gave a node. One that follows its definition has no row.
  -- Here and in every power table, a column that ends in _mw is in milliwatts.
  x INTEGER NOT NULL,
  y INTEGER NOT NULL,
  z INTEGER NOT NULL,
  -- Its name in the block's definition. If a reload removes it, the row stays until the block goes.
  node TEXT NOT NULL,
  -- Null where the definition's value holds.
  watts_mw INTEGER,
  priority INTEGER,
  -- Production and demand queued for the next tick.
  feed_mw INTEGER NOT NULL,
  drain_mw INTEGER NOT NULL,
  PRIMARY KEY (x, y, z, node)
) STRICT, WITHOUT ROWID;

CREATE TABLE power_cells (
  -- The charge of batteries and of area controllers, as a straight line through time, so that steady charging
  -- writes nothing. After tick T a cell holds stored + rate_mw * (T - since) milliwatt-ticks, of which 20,000
  -- make a joule. The view power_charges works that out. An empty, idle cell has no row.
  x INTEGER NOT NULL,
  y INTEGER NOT NULL,
  z INTEGER NOT NULL,
  node TEXT NOT NULL,
  stored INTEGER NOT NULL,
  -- The tick at which the line is nearest to empty, which may be negative or still to come. 0 if it is level.
  since INTEGER NOT NULL,
  -- Negative while it runs down.
  rate_mw INTEGER NOT NULL,
  PRIMARY KEY (x, y, z, node)
) STRICT, WITHOUT ROWID;

CREATE VIEW power_charges AS
  -- What each cell held at the last saved tick.
  SELECT x, y, z, node,
    (stored + rate_mw * (coalesce((SELECT value FROM counters WHERE name = 'tick'), 0) - since)) / 20000.0
      AS joules,
    rate_mw / 1000.0 AS watts
  FROM power_cells;

CREATE TABLE power_switches (
  -- The blocks whose switch is on. One that is off has no row.
  x INTEGER NOT NULL,
  y INTEGER NOT NULL,
  z INTEGER NOT NULL,
  is_on INTEGER NOT NULL,
  PRIMARY KEY (x, y, z)
) STRICT, WITHOUT ROWID;

CREATE TABLE power_links (
  -- The wires made by `power link`. A one-way link runs from the first end to the second; of any other, the
  -- first end is the lower by x, y, z and node.
  x1 INTEGER NOT NULL,
  y1 INTEGER NOT NULL,
  z1 INTEGER NOT NULL,
  x2 INTEGER NOT NULL,
  y2 INTEGER NOT NULL,
  z2 INTEGER NOT NULL,
  node1 TEXT NOT NULL,
  node2 TEXT NOT NULL,
  -- Null for no limit.
  limit_mw INTEGER,
  one_way INTEGER NOT NULL,
  PRIMARY KEY (x1, y1, z1, x2, y2, z2, node1, node2)
) STRICT, WITHOUT ROWID;

CREATE TABLE power_loads (
  -- The load blocks that differ from a new one.
  x INTEGER NOT NULL,
  y INTEGER NOT NULL,
  z INTEGER NOT NULL,
  -- off, idle or active.
  mode TEXT NOT NULL,
  -- Null where the definition's value holds.
  idle_mw INTEGER,
  active_mw INTEGER,
  PRIMARY KEY (x, y, z)
) STRICT, WITHOUT ROWID;

CREATE TABLE power_areas (
  -- Each area, with the lowest and highest corners of its box.
  name TEXT NOT NULL,
  x1 INTEGER NOT NULL,
  y1 INTEGER NOT NULL,
  z1 INTEGER NOT NULL,
  x2 INTEGER NOT NULL,
  y2 INTEGER NOT NULL,
  z2 INTEGER NOT NULL,
  -- What paid for its last tick: grid or cell. blackout once the cell could not; none with no controller.
  supply TEXT NOT NULL,
  PRIMARY KEY (name)
) STRICT, WITHOUT ROWID;

CREATE TABLE power_channels (
  -- The three channels of each area. Their loads are summed from the blocks when the world is opened.
  area TEXT NOT NULL,
  channel TEXT NOT NULL,
  -- auto, on or off.
  mode TEXT NOT NULL,
  -- 1 while an auto channel waits for the cell to recover.
  shed INTEGER NOT NULL,
  -- What `area use` has queued for the next tick, in milliwatt-ticks.
  one_off INTEGER NOT NULL,
  PRIMARY KEY (area, channel)
) STRICT, WITHOUT ROWID;

CREATE TABLE power_lit (
  -- The consumers that were powered on the last tick. It has rows only while a script handles power.changed.
  x INTEGER NOT NULL,
  y INTEGER NOT NULL,
  z INTEGER NOT NULL,
  node TEXT NOT NULL,
  PRIMARY KEY (x, y, z, node)
) STRICT, WITHOUT ROWID;

CREATE TABLE power_progress (
  -- At most one row. Flows are not saved, but worked out again when the world is opened.
  id INTEGER NOT NULL,
  -- 0 if an input has changed since the last tick, so that they may differ from what that tick gave. Sensors
  -- then wait for the next one.
  settled INTEGER NOT NULL,
  PRIMARY KEY (id)
) STRICT, WITHOUT ROWID;
