-- Format 2 keeps what happened apart from what follows from it. format_1.py carries the rows over.

PRAGMA legacy_alter_table = ON;  -- so that references and users' views keep the old names
DROP INDEX organoids_by_name;
DROP INDEX outlines_by_picture;
DROP INDEX seen_files_unread;
DROP INDEX findings_by_organoid;
DROP INDEX steps_by_experiment;
ALTER TABLE experiments RENAME TO old_experiments;
ALTER TABLE pictures RENAME TO old_pictures;
ALTER TABLE outlines RENAME TO old_outlines;
ALTER TABLE seen_files RENAME TO old_seen_files;
ALTER TABLE findings RENAME TO old_findings;
PRAGMA legacy_alter_table = OFF;

-- FACTS. Rows are added and marked, never deleted. A key means the same in every tracker.

CREATE TABLE experiments (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    -- Its findings and growth steps are stale while these two differ.
    revision INTEGER NOT NULL DEFAULT 0,
    analysed_revision INTEGER NOT NULL DEFAULT 0,
    -- Derived from its design, for the views.
    pooled_from_day NUMERIC
);

-- An experiment has one more for each tracker whose part of it was merged in.
CREATE TABLE experiment_keys (
    key TEXT PRIMARY KEY,
    experiment_id INTEGER NOT NULL REFERENCES experiments
);

CREATE TABLE designs (
    id INTEGER PRIMARY KEY,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    design TEXT NOT NULL,
    read_at TEXT NOT NULL,
    is_merged INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX designs_by_experiment ON designs (experiment_id);

-- The key is a hash of the pixels. Format 1 kept none, so there the preview's hash stands in.
CREATE TABLE pictures (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    is_mask INTEGER NOT NULL DEFAULT 0,
    preview_key TEXT
);
CREATE INDEX pictures_by_preview ON pictures (preview_key) WHERE preview_key IS NOT NULL;

-- A picture's outline is its largest object, number 1. Any others name it as their parent, and so
-- does their mean, number 0, which stands for them all once the picture is of a dish.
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
    parent_id INTEGER REFERENCES outlines,
    object INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX outlines_by_picture ON outlines (picture_id);
CREATE INDEX outlines_by_parent ON outlines (parent_id, object) WHERE parent_id IS NOT NULL;

CREATE TABLE outline_features (
    outline_id INTEGER NOT NULL REFERENCES outlines,
    name TEXT NOT NULL,
    unit TEXT NOT NULL,
    value REAL,
    PRIMARY KEY (outline_id, name)
) WITHOUT ROWID;

-- A file as it was when it was read, or a row of an imported table.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    origin TEXT NOT NULL DEFAULT '',
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    import_id INTEGER REFERENCES edits,
    picture_id INTEGER REFERENCES pictures,
    modality TEXT NOT NULL DEFAULT 'photo',
    watch_folder_id INTEGER NOT NULL DEFAULT 0 REFERENCES watch_folders,
    path TEXT NOT NULL,
    folder TEXT NOT NULL DEFAULT '',
    sha256 TEXT,
    may_be_unfinished INTEGER NOT NULL DEFAULT 0,
    -- What its name says. The family is its organoid's key or, failing that, its folder and stem.
    family TEXT NOT NULL,
    org_id TEXT,
    clone TEXT,
    day NUMERIC,
    lab TEXT,
    stage TEXT,
    objective TEXT,
    suffix TEXT NOT NULL DEFAULT '',
    take TEXT NOT NULL DEFAULT '',
    variant TEXT NOT NULL DEFAULT '',
    rank INTEGER NOT NULL DEFAULT 0,
    stem TEXT NOT NULL DEFAULT '',
    problem TEXT NOT NULL DEFAULT '',
    stated_area_um2 REAL,
    stated_diameter_um REAL,
    modified REAL NOT NULL DEFAULT 0,
    noticed REAL NOT NULL,
    merged REAL,
    recorded_at TEXT NOT NULL,
    known_on TEXT NOT NULL,
    former_state TEXT,
    former_capture TEXT,
    -- Marks. Ended without a successor means withdrawn.
    successor_id INTEGER REFERENCES sources DEFERRABLE INITIALLY DEFERRED,
    ended_at TEXT,
    reported_on TEXT
);
CREATE INDEX sources_by_family ON sources (experiment_id, family);
CREATE INDEX sources_by_picture ON sources (picture_id, family);
CREATE INDEX sources_by_content ON sources (sha256);
CREATE INDEX sources_by_successor ON sources (successor_id) WHERE successor_id IS NOT NULL;
CREATE INDEX sources_by_import ON sources (import_id) WHERE import_id IS NOT NULL;
CREATE INDEX sources_unreported ON sources (experiment_id) WHERE reported_on IS NULL;

-- One more whenever a new model or a late sidecar has something else to say of a source.
CREATE TABLE readings (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources,
    outline_id INTEGER NOT NULL REFERENCES outlines,
    captured REAL,
    captured_at TEXT,
    time_is_stated INTEGER NOT NULL DEFAULT 0,
    stated_um_per_px REAL,
    read_at TEXT NOT NULL,
    offered_um_per_px REAL,
    light TEXT NOT NULL DEFAULT ''
);
CREATE INDEX readings_by_source ON readings (source_id);

-- Every scale that a source has had. A merged one takes precedence over this PC's config.
CREATE TABLE applied_scales (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources,
    lab TEXT NOT NULL,
    objective TEXT NOT NULL,
    um_per_px REAL,
    calibration TEXT,
    applied REAL NOT NULL,
    is_merged INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX applied_scales_by_source ON applied_scales (source_id);

CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    number INTEGER UNIQUE,
    author TEXT NOT NULL,
    reason TEXT NOT NULL,
    made REAL NOT NULL,
    made_at TEXT NOT NULL,
    undone_at TEXT,
    undone_by TEXT
);

CREATE TABLE edit_steps (
    id INTEGER PRIMARY KEY,
    edit_id INTEGER NOT NULL REFERENCES edits,
    experiment_id INTEGER REFERENCES experiments,
    source_id INTEGER REFERENCES sources,
    outline_id INTEGER REFERENCES outlines,
    action TEXT NOT NULL,
    decision TEXT NOT NULL,
    knew TEXT NOT NULL DEFAULT '',
    summary TEXT NOT NULL,
    reported_on TEXT
);
CREATE INDEX edit_steps_by_edit ON edit_steps (edit_id);
CREATE INDEX edit_steps_by_source ON edit_steps (source_id);
CREATE INDEX edit_steps_by_experiment ON edit_steps (experiment_id);
CREATE INDEX edit_steps_by_action ON edit_steps (action);

-- THIS PC. Where things are on its disks, which no merge carries over.

-- Paths are stored below these. `place` is the folder's position below the tracker's, if it has one.
CREATE TABLE watch_folders (
    id INTEGER PRIMARY KEY,
    prefix TEXT NOT NULL UNIQUE,
    place TEXT
);
INSERT INTO watch_folders VALUES (0, '', NULL);

CREATE TABLE experiment_folders (
    id INTEGER PRIMARY KEY,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    watch_folder_id INTEGER NOT NULL DEFAULT 0 REFERENCES watch_folders,
    path TEXT NOT NULL,
    folder_stamp TEXT,
    file_stamp TEXT,
    UNIQUE (watch_folder_id, path)
);

CREATE TABLE seen_files (
    id INTEGER PRIMARY KEY,
    watch_folder_id INTEGER NOT NULL DEFAULT 0 REFERENCES watch_folders,
    path TEXT NOT NULL,
    experiment_id INTEGER REFERENCES experiments,
    signature TEXT NOT NULL,
    seen_at TEXT NOT NULL,
    reported_on TEXT,
    -- What the path held when it was last read.
    source_id INTEGER REFERENCES sources,
    read_signature TEXT,
    has_copy INTEGER NOT NULL DEFAULT 0,
    -- NULL once the file has been read: its source then has the state.
    state TEXT CHECK (state IN ('waiting', 'held', 'failed')),
    reason TEXT,
    -- The number of the edit by which a person let an unread file be.
    dismissal INTEGER,
    UNIQUE (watch_folder_id, path)
);
CREATE INDEX seen_files_by_source ON seen_files (source_id);
CREATE INDEX seen_files_unread ON seen_files (state) WHERE state IS NOT NULL;
CREATE INDEX seen_files_copied ON seen_files (has_copy) WHERE has_copy;

-- A round's pictures are those that arrive while it is open. `named` is what its edit says of them.
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    plan TEXT NOT NULL,
    author TEXT NOT NULL,
    started REAL NOT NULL,
    ended REAL,
    after_source_id INTEGER NOT NULL,
    named TEXT NOT NULL DEFAULT '{}',
    edit_number INTEGER,
    followed TEXT
);

CREATE TABLE round_events (
    id INTEGER PRIMARY KEY,
    round_id INTEGER NOT NULL REFERENCES rounds,
    made REAL NOT NULL,
    action TEXT NOT NULL,
    well INTEGER,
    edit_number INTEGER
);
CREATE INDEX round_events_by_round ON round_events (round_id);

CREATE TABLE told_findings (
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    key TEXT NOT NULL,
    reported_on TEXT NOT NULL,
    PRIMARY KEY (experiment_id, key)
) WITHOUT ROWID;

-- DERIVED, like `labs` and `clones`. These follow from the facts and can be emptied and rebuilt.

CREATE TABLE known_organoids (
    id INTEGER PRIMARY KEY,
    clone_id INTEGER NOT NULL REFERENCES clones,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (clone_id, key)
);
CREATE INDEX known_organoids_by_name ON known_organoids (name);

-- One for each source that has no successor.
CREATE TABLE verdicts (
    source_id INTEGER PRIMARY KEY REFERENCES sources,
    first_source_id INTEGER NOT NULL,
    reading_id INTEGER NOT NULL REFERENCES readings,
    capture_id INTEGER NOT NULL,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    family TEXT,
    organoid_id INTEGER REFERENCES known_organoids,
    typed_org_id TEXT,
    typed_clone TEXT,
    day NUMERIC,
    lab_id INTEGER REFERENCES labs,
    stage TEXT NOT NULL,
    objective TEXT NOT NULL,
    outline_id INTEGER NOT NULL REFERENCES outlines,
    um_per_px REAL,
    calibration TEXT,
    exclusion TEXT,
    is_relabelled INTEGER NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    counts INTEGER NOT NULL,
    question TEXT,
    rival_id INTEGER,
    doubts TEXT
);
CREATE INDEX verdicts_by_experiment ON verdicts (experiment_id, counts);
CREATE INDEX verdicts_by_family ON verdicts (experiment_id, family);
CREATE INDEX verdicts_by_organoid ON verdicts (organoid_id);
CREATE INDEX verdicts_held ON verdicts (experiment_id) WHERE state = 'held';
CREATE INDEX verdicts_asked ON verdicts (question) WHERE question IS NOT NULL;

-- One for each organoid that has a measurement, from the sample sheet and the marks.
CREATE TABLE samples (
    organoid_id INTEGER PRIMARY KEY REFERENCES known_organoids,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    condition TEXT NOT NULL,
    control TEXT,
    is_control_assumed INTEGER NOT NULL,
    line TEXT NOT NULL,
    background TEXT NOT NULL,
    siblings TEXT NOT NULL,
    plate TEXT NOT NULL,
    treatment TEXT NOT NULL,
    dose REAL,
    dose_unit TEXT,
    dose_text TEXT,
    details TEXT NOT NULL,
    fate TEXT,
    fate_day NUMERIC,
    cystic_from_day NUMERIC
);
CREATE INDEX samples_by_experiment ON samples (experiment_id);

-- Measurements that are not a size of their organoid, with the kind of warning that says why.
CREATE TABLE left_out (
    source_id INTEGER PRIMARY KEY,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    kind TEXT NOT NULL
);
CREATE INDEX left_out_by_experiment ON left_out (experiment_id);

-- One for each kind. Those that share a cause are shown as one matter.
CREATE TABLE findings (
    id INTEGER PRIMARY KEY,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    key TEXT NOT NULL,
    cause TEXT NOT NULL,
    source_id INTEGER,
    organoid_id INTEGER REFERENCES known_organoids,
    partner_id INTEGER,
    clone TEXT,
    siblings TEXT,
    day NUMERIC,
    lab TEXT,
    stage TEXT NOT NULL,
    kind TEXT NOT NULL,
    severity TEXT NOT NULL CHECK (severity IN ('warning', 'note')),
    message TEXT NOT NULL,
    -- On the first of a picture's findings: all that they say.
    summary TEXT,
    UNIQUE (experiment_id, key)
);
CREATE INDEX findings_by_organoid ON findings (organoid_id);
CREATE INDEX findings_by_source ON findings (source_id);

-- Stored, because many SQLite clients have no logarithm.
CREATE TABLE growth_steps (
    source_id INTEGER PRIMARY KEY,
    experiment_id INTEGER NOT NULL REFERENCES experiments,
    previous_source_id INTEGER NOT NULL,
    fold_change REAL NOT NULL,
    rate_per_day REAL
);
CREATE INDEX growth_steps_by_experiment ON growth_steps (experiment_id);
