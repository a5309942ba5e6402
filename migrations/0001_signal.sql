CREATE TABLE signal_states (
  -- What switches, buttons, clocks, gates and sensors remember. A block that is off with nothing due has no
  -- row. Wires and devices never have one: they follow from these.
  x INTEGER NOT NULL,
  y INTEGER NOT NULL,
  z INTEGER NOT NULL,
  -- The type in the block's signal section. If a reload changes it, the old row stays until the block goes.
  type TEXT NOT NULL,
  -- The output, 0 or 1. Always 0 for a clock, whose output follows from `started`.
  is_on INTEGER NOT NULL,
  -- The tick at which a clock was placed; null for the others.
  started INTEGER,
  -- The ticks at which the output will flip, rising and separated by spaces: the end of a button's pulse, or
  -- the changes on their way through a gate with a delay.
  flips_due TEXT NOT NULL,
  PRIMARY KEY (x, y, z, type)
) STRICT, WITHOUT ROWID;

CREATE TABLE signal_links (
  -- The wires joined by `signal link`. The first end is the lower by x, then y, then z.
  x1 INTEGER NOT NULL,
  y1 INTEGER NOT NULL,
  z1 INTEGER NOT NULL,
  x2 INTEGER NOT NULL,
  y2 INTEGER NOT NULL,
  z2 INTEGER NOT NULL,
  PRIMARY KEY (x1, y1, z1, x2, y2, z2)
) STRICT, WITHOUT ROWID;
