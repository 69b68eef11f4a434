CREATE TABLE settings (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE experiments (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    folder TEXT NOT NULL UNIQUE,
    design TEXT NOT NULL DEFAULT '{}',
    -- The derived tables are stale while these two differ.
    revision INTEGER NOT NULL DEFAULT 0,
    analysed_revision INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE labs (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL
);

CREATE TABLE clones (
    id INTEGER PRIMARY KEY,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (experiment_id, key)
);

CREATE TABLE organoids (
    id INTEGER PRIMARY KEY,
    clone_id INTEGER NOT NULL REFERENCES clones,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (clone_id, key)
);
CREATE INDEX organoids_by_name ON organoids (name);

-- A file's content, whatever its name.
CREATE TABLE pictures (
    id INTEGER PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL
);

CREATE TABLE outlines (
    id INTEGER PRIMARY KEY,
    picture_id INTEGER REFERENCES pictures,
    made_at TEXT NOT NULL,
    model TEXT NOT NULL,
    flags TEXT NOT NULL,
    confidence REAL,
    organoid_count INTEGER,
    blur REAL,
    x INTEGER NOT NULL,
    y INTEGER NOT NULL,
    area_px NUMERIC,
    mesh_area_px REAL,
    perimeter_px REAL,
    max_diameter_px REAL,
    major_axis_px REAL,
    minor_axis_px REAL,
    equivalent_diameter_px REAL,
    elongation REAL,
    sphericity REAL,
    solidity REAL
);
CREATE INDEX outlines_by_picture ON outlines (picture_id);

-- Blobs stand apart, so that a query over the numbers reads few pages.
CREATE TABLE previews (
    picture_id INTEGER PRIMARY KEY REFERENCES pictures,
    jpeg BLOB NOT NULL
);

CREATE TABLE patches (
    outline_id INTEGER PRIMARY KEY REFERENCES outlines,
    png BLOB NOT NULL
);

CREATE TABLE extras (
    outline_id INTEGER NOT NULL REFERENCES outlines,
    name TEXT NOT NULL,
    value REAL,
    PRIMARY KEY (outline_id, name)
) WITHOUT ROWID;

-- A picture under a name, or a row of an imported table.
CREATE TABLE captures (
    id INTEGER PRIMARY KEY,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    modality TEXT NOT NULL DEFAULT 'photo',
    path TEXT NOT NULL,
    signature TEXT,
    picture_id INTEGER REFERENCES pictures,
    model_outline_id INTEGER NOT NULL REFERENCES outlines,
    file_label TEXT,
    name_problem TEXT NOT NULL DEFAULT '',
    take TEXT NOT NULL DEFAULT '',
    variant TEXT NOT NULL DEFAULT '',
    rank INTEGER NOT NULL DEFAULT 0,
    captured REAL,
    captured_at TEXT,
    time_is_stated INTEGER NOT NULL DEFAULT 0,
    modified REAL,
    stated_um_per_px REAL,
    stated_area_um2 REAL,
    stated_diameter_um REAL,
    recorded_at TEXT NOT NULL,
    reported_on TEXT,
    retired INTEGER NOT NULL DEFAULT 0,
    -- The rest follows from the above, the changes, the config and the organoid's other captures.
    organoid_id INTEGER REFERENCES organoids,
    typed_org_id TEXT,
    typed_clone TEXT,
    day NUMERIC,
    lab_id INTEGER REFERENCES labs,
    stage TEXT NOT NULL DEFAULT '',
    objective TEXT NOT NULL DEFAULT '',
    outline_id INTEGER REFERENCES outlines,
    exclusion TEXT,
    confirmed INTEGER NOT NULL DEFAULT 0,
    um_per_px REAL,
    calibration TEXT,
    state TEXT NOT NULL DEFAULT 'held',
    reason TEXT,
    shot_id INTEGER,
    counts INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX captures_by_experiment ON captures (experiment_id, counts);
CREATE INDEX captures_by_organoid ON captures (organoid_id);
CREATE INDEX captures_by_picture ON captures (picture_id);
CREATE INDEX captures_by_path ON captures (path);
CREATE INDEX captures_by_time ON captures (captured);
CREATE INDEX captures_unreported ON captures (experiment_id) WHERE reported_on IS NULL;
CREATE INDEX captures_scans ON captures (experiment_id) WHERE modality = 'mri';
CREATE INDEX captures_held ON captures (experiment_id) WHERE state = 'held';

CREATE TABLE seen_files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    signature TEXT NOT NULL,
    seen_at TEXT NOT NULL,
    reported_on TEXT,
    capture_id INTEGER REFERENCES captures,
    -- NULL once the file has been read: its capture then has the state.
    state TEXT CHECK (state IN ('waiting', 'held', 'failed')),
    reason TEXT
);
CREATE INDEX seen_files_by_capture ON seen_files (capture_id);
CREATE INDEX seen_files_unread ON seen_files (state) WHERE state IS NOT NULL;

-- What people did. Undoing marks a row and deletes nothing.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL,
    capture_id INTEGER REFERENCES captures,
    organoid_id INTEGER REFERENCES organoids,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    action TEXT NOT NULL,
    value TEXT NOT NULL,
    summary TEXT NOT NULL,
    author TEXT NOT NULL,
    reason TEXT NOT NULL,
    made_at TEXT NOT NULL,
    reported_on TEXT,
    undone_at TEXT,
    undone_by TEXT
);
CREATE INDEX changes_by_batch ON changes (batch);
CREATE INDEX changes_by_capture ON changes (capture_id);
CREATE INDEX changes_by_experiment ON changes (experiment_id, action);

CREATE TABLE findings (
    id INTEGER PRIMARY KEY,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    key TEXT NOT NULL,
    cause TEXT NOT NULL,
    capture_id INTEGER REFERENCES captures,
    organoid_id INTEGER REFERENCES organoids,
    partner_capture_id INTEGER REFERENCES captures,
    clone TEXT,
    day NUMERIC,
    lab TEXT,
    stage TEXT,
    kind TEXT NOT NULL,
    severity TEXT NOT NULL CHECK (severity IN ('warning', 'note')),
    message TEXT NOT NULL,
    reported_on TEXT,
    UNIQUE (experiment_id, key)
);
CREATE INDEX findings_by_organoid ON findings (organoid_id);
CREATE INDEX findings_by_capture ON findings (capture_id);

-- Stored, because many SQLite clients have no logarithm.
CREATE TABLE steps (
    capture_id INTEGER PRIMARY KEY REFERENCES captures,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    previous_capture_id INTEGER NOT NULL REFERENCES captures,
    fold_change REAL NOT NULL,
    rate_per_day REAL
);
CREATE INDEX steps_by_experiment ON steps (experiment_id);

CREATE TABLE daily_reports (
    id INTEGER PRIMARY KEY,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    day TEXT NOT NULL,
    path TEXT NOT NULL,
    mail_due INTEGER NOT NULL DEFAULT 0,
    UNIQUE (experiment_id, day)
);
