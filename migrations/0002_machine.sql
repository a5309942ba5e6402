ALTER TABLE jobs RENAME TO jobs_format1;

CREATE TABLE jobs (
  -- Recipes under way, by the core block that they live on. Their inputs have left the stores.
  -- At tick t a job has done + rate * (t - since) of its work behind it.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  scope    TEXT NOT NULL,     -- multiblock or assembly
  machine  TEXT NOT NULL,     -- the definition of that
  master   TEXT NOT NULL,     -- the definition of an assembly's master; empty for a multiblock, or if unknown
  recipe   TEXT NOT NULL,
  terms    TEXT NOT NULL,     -- the recipe as it was when the job began, in JSON
  batch    INTEGER NOT NULL,  -- multiplies its inputs and outputs
  watts_mw INTEGER,           -- what the batch draws; 0 for a generator; null until a format 1 job resumes
  ticks    INTEGER NOT NULL,  -- how long it takes at full power
  work     INTEGER NOT NULL,  -- ticks, or for a generator milliwatt-ticks (20,000 to the joule)
  done     INTEGER NOT NULL,  -- negative while a generator delivers the remainder of its previous job
  since    INTEGER NOT NULL,
  rate     INTEGER NOT NULL,  -- 0 while it is held
  supply   INTEGER NOT NULL,  -- on the last tick: 1 if it was powered, or the milliwatts taken from a generator
  is_flowing INTEGER NOT NULL,  -- 1 if its job_flows apply on each tick
  PRIMARY KEY (x, y, z, scope, machine, master)
) STRICT, WITHOUT ROWID;

INSERT INTO jobs
SELECT x, y, z, scope, machine, '', recipe, terms, batch, NULL, ticks, work, done, since, rate, supply, 0
FROM jobs_format1;

DROP TABLE jobs_format1;

CREATE TABLE generator_remainders (
  -- Energy that a generator's last job did not deliver, by core block. Its next job delivers it first.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  energy INTEGER NOT NULL,  -- in milliwatt-ticks
  PRIMARY KEY (x, y, z)
) STRICT, WITHOUT ROWID;

CREATE TABLE job_inputs (
  -- What a job took at its start, if its recipe has a tag input.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  scope TEXT NOT NULL, machine TEXT NOT NULL, master TEXT NOT NULL,
  position INTEGER NOT NULL,  -- from 0
  entry    INTEGER NOT NULL,  -- the index of the input in the job's terms
  resource TEXT NOT NULL,
  amount   INTEGER NOT NULL,
  PRIMARY KEY (x, y, z, scope, machine, master, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE job_flows (
  -- The stores that serve a job's per-tick inputs and outputs. A held job has no rows.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  scope TEXT NOT NULL, machine TEXT NOT NULL, master TEXT NOT NULL,
  position INTEGER NOT NULL,
  store_x INTEGER NOT NULL, store_y INTEGER NOT NULL, store_z INTEGER NOT NULL,
  store    TEXT NOT NULL,
  resource TEXT NOT NULL,
  amount   INTEGER NOT NULL,  -- for each tick of progress; negative for an input
  PRIMARY KEY (x, y, z, scope, machine, master, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE job_shares (
  -- How a job's power is divided, if its machine has several nodes.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  scope TEXT NOT NULL, machine TEXT NOT NULL, master TEXT NOT NULL,
  position INTEGER NOT NULL,
  node_x INTEGER NOT NULL, node_y INTEGER NOT NULL, node_z INTEGER NOT NULL,
  watts_mw INTEGER NOT NULL,
  PRIMARY KEY (x, y, z, scope, machine, master, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE machine_locks (
  -- The only recipe that a machine may start, by core block.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  scope TEXT NOT NULL, machine TEXT NOT NULL, master TEXT NOT NULL,
  recipe TEXT NOT NULL,
  PRIMARY KEY (x, y, z, scope, machine, master)
) STRICT, WITHOUT ROWID;

CREATE TABLE machine_turns (
  -- When a machine that shares stores last started a job. Turns come from the counter next_turn; the lowest goes first.
  x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
  scope TEXT NOT NULL, machine TEXT NOT NULL, master TEXT NOT NULL,
  turn INTEGER NOT NULL,
  PRIMARY KEY (x, y, z, scope, machine, master)
) STRICT, WITHOUT ROWID;

CREATE TABLE recipe_rolls (
  -- How many batch items each recipe with a chance has finished. The next outcome depends only on this.
  recipe TEXT NOT NULL PRIMARY KEY,
  items  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
