CREATE TABLE assemblies (
  -- Formed multiblocks that are linked into one machine.
  id           INTEGER PRIMARY KEY,  -- never reused; the next one is the counter next_assembly
  definition   TEXT NOT NULL,
  state        TEXT NOT NULL,        -- formed, partial or dormant; worked out again from the members on loading
  custom_state TEXT NOT NULL,        -- what `assembly state` set, or ''
  formed_by    TEXT NOT NULL         -- who completed it, or ''
) STRICT;

CREATE TABLE assembly_members (
  -- Which assembly a multiblock instance belongs to. A row whose instance is missing makes the assembly partial.
  instance INTEGER PRIMARY KEY,
  assembly INTEGER NOT NULL,
  role     TEXT NOT NULL
) STRICT;
