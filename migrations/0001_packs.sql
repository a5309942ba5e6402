CREATE TABLE packs (
  -- The packs that were there at the last good load.
  name        TEXT PRIMARY KEY,
  location    TEXT NOT NULL, -- its folder or zip
  description TEXT NOT NULL  -- from pack.mcmeta
) WITHOUT ROWID;

CREATE TABLE pack_files (
  -- A copy of the files of the enabled packs, so that the world starts whatever is on disk.
  pack    TEXT NOT NULL,
  path    TEXT NOT NULL, -- inside the pack
  content BLOB NOT NULL,
  PRIMARY KEY (pack, path)
);

CREATE TABLE disabled_packs (
  -- The choices made with `datapack disable`. They hold even while the pack is away.
  name TEXT PRIMARY KEY
) WITHOUT ROWID;
