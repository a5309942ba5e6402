CREATE TABLE clients (
  -- The clients that number their requests. This table and the next are outside the digest.
  name         TEXT PRIMARY KEY,
  sequence     INTEGER NOT NULL, -- of the last request that was applied
  acknowledged INTEGER NOT NULL  -- client_requests has the requests after this
) STRICT, WITHOUT ROWID;

CREATE TABLE client_requests (
  -- The requests that a client has not acknowledged.
  client        TEXT NOT NULL,
  sequence      INTEGER NOT NULL,
  commands_hash TEXT NOT NULL, -- detects a sequence number that is reused for other commands
  memo          TEXT NOT NULL, -- JSON
  reply         TEXT NOT NULL, -- JSON
  PRIMARY KEY (client, sequence)
) STRICT, WITHOUT ROWID;

CREATE TABLE streams (
  -- Saved subscriptions. This table and the next are outside the digest.
  name     TEXT PRIMARY KEY,
  prefixes TEXT NOT NULL, -- of event names, with spaces between; empty for all
  min_x INTEGER NOT NULL, min_y INTEGER NOT NULL, min_z INTEGER NOT NULL,
  max_x INTEGER NOT NULL, max_y INTEGER NOT NULL, max_z INTEGER NOT NULL,
  max_bytes        INTEGER NOT NULL, -- of the events that it retains
  dropped_sequence INTEGER NOT NULL  -- stream_events has the events after this
) STRICT, WITHOUT ROWID;

CREATE TABLE stream_events (
  -- The events that each stream retains.
  stream   TEXT NOT NULL,
  sequence INTEGER NOT NULL,
  event    TEXT NOT NULL, -- JSON, without the sequence number
  PRIMARY KEY (stream, sequence)
) STRICT, WITHOUT ROWID;
