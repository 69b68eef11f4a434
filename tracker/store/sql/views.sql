-- Made anew after every migration. They hold no data and use only core SQL.

CREATE VIEW outline_details AS
SELECT
    o.*,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'min_diameter')
        AS min_diameter,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'darkness')
        AS darkness,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'pale_share')
        AS pale_share,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'buds')
        AS buds,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'members')
        AS members,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'stated_area')
        AS stated_area,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'stated_diameter')
        AS stated_diameter,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'mesh_area')
        AS mesh_area,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'perimeter')
        AS perimeter,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'max_diameter')
        AS max_diameter,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'major_axis')
        AS major_axis,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'minor_axis')
        AS minor_axis,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'equivalent_diameter')
        AS equivalent_diameter,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'elongation')
        AS elongation,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'sphericity')
        AS sphericity,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'solidity')
        AS solidity,
    (SELECT value FROM outline_features WHERE outline_id = o.id AND name = 'volume_mm3')
        AS volume_mm3
FROM outlines o;

CREATE VIEW measurement_details AS
SELECT
    e.name AS experiment, g.name AS org_id, k.name AS clone, v.day, l.name AS lab, v.stage,
    o.area_px, v.um_per_px,
    coalesce(o.stated_area, s.stated_area_um2, o.area_px * v.um_per_px * v.um_per_px) AS area_um2,
    coalesce(o.stated_area, s.stated_area_um2, o.area_px * v.um_per_px * v.um_per_px) / 1e6
        AS area_mm2,
    coalesce(o.stated_diameter, s.stated_diameter_um, o.equivalent_diameter * v.um_per_px)
        AS equivalent_diameter_um,
    o.min_diameter * v.um_per_px AS min_diameter_um, o.darkness, o.pale_share,
    CAST(o.buds AS NUMERIC) AS buds,
    o.major_axis * v.um_per_px AS major_axis_um,
    o.minor_axis * v.um_per_px AS minor_axis_um,
    o.max_diameter * v.um_per_px AS max_diameter_um,
    o.mesh_area * v.um_per_px * v.um_per_px AS mesh_area_um2,
    o.perimeter * v.um_per_px AS perimeter_um,
    o.perimeter / o.mesh_area / v.um_per_px AS perimeter_area_ratio_per_um,
    o.elongation, o.sphericity, o.solidity, o.volume_mm3,
    trim(o.flags || CASE WHEN coalesce(v.um_per_px, s.stated_area_um2) IS NULL
                         AND s.modality = 'photo' THEN ',no_calibration' ELSE '' END, ',') AS flags,
    o.confidence, o.organoid_count, v.objective, v.calibration, w.prefix || s.path AS path,
    r.captured_at, o.model, s.sha256, p.key AS picture_key, p.width, p.height,
    coalesce(v.day >= e.pooled_from_day, 0) AS is_pooled, o.id AS sized_id,
    CASE o.object WHEN 0 THEN CAST(o.members AS INTEGER) ELSE 1 END AS members,
    v.source_id, v.first_source_id, s.key, v.capture_id, v.experiment_id, v.organoid_id, v.family,
    s.picture_id, v.outline_id, r.outline_id AS model_outline_id, s.modality, s.origin, s.folder,
    s.take, r.stated_um_per_px, r.offered_um_per_px,
    r.captured, s.recorded_at, s.known_on, s.reported_on,
    v.exclusion, v.is_relabelled, v.state, v.reason, v.counts, v.question, v.rival_id, v.doubts,
    coalesce((SELECT condition FROM samples WHERE organoid_id = v.organoid_id), k.name) AS condition,
    (SELECT kind FROM left_out WHERE source_id = v.source_id) AS left_out
FROM verdicts v
JOIN sources s ON s.id = v.source_id
JOIN watch_folders w ON w.id = s.watch_folder_id
JOIN readings r ON r.id = v.reading_id
JOIN experiments e ON e.id = v.experiment_id
JOIN outline_details o ON o.id = coalesce(
    CASE WHEN v.day >= e.pooled_from_day
    THEN (SELECT id FROM outlines WHERE parent_id = v.outline_id AND object = 0) END, v.outline_id)
LEFT JOIN known_organoids g ON g.id = v.organoid_id
LEFT JOIN clones k ON k.id = g.clone_id
LEFT JOIN labs l ON l.id = v.lab_id
LEFT JOIN pictures p ON p.id = s.picture_id;

CREATE VIEW measurements AS
SELECT
    experiment, org_id, clone, day, lab, stage, area_px, um_per_px, area_um2, area_mm2,
    equivalent_diameter_um, major_axis_um, minor_axis_um, max_diameter_um, mesh_area_um2,
    perimeter_um, perimeter_area_ratio_per_um, elongation, sphericity, solidity,
    (SELECT value FROM outline_features
     WHERE outline_id = model_outline_id AND name = 'cyst_probability') AS cyst_probability,
    flags, confidence, organoid_count, objective, calibration, path, captured_at, model, sha256,
    condition, area_um2 IS NOT NULL AND left_out IS NULL AS analysed,
    min_diameter_um, darkness, pale_share, buds
FROM measurement_details
WHERE counts AND modality = 'photo';

CREATE VIEW objects AS
SELECT
    d.experiment, d.org_id, d.clone, d.day, d.lab, d.stage, o.object, o.area_px, d.um_per_px,
    CASE o.id WHEN d.sized_id THEN d.area_um2
        ELSE coalesce(o.stated_area, o.area_px * d.um_per_px * d.um_per_px) END AS area_um2,
    CASE o.id WHEN d.sized_id THEN d.area_um2
        ELSE coalesce(o.stated_area, o.area_px * d.um_per_px * d.um_per_px) END / 1e6 AS area_mm2,
    CASE o.id WHEN d.sized_id THEN d.equivalent_diameter_um
        ELSE coalesce(o.stated_diameter, o.equivalent_diameter * d.um_per_px) END
        AS equivalent_diameter_um,
    o.major_axis * d.um_per_px AS major_axis_um, o.minor_axis * d.um_per_px AS minor_axis_um,
    o.max_diameter * d.um_per_px AS max_diameter_um,
    o.min_diameter * d.um_per_px AS min_diameter_um,
    o.mesh_area * d.um_per_px * d.um_per_px AS mesh_area_um2,
    o.perimeter * d.um_per_px AS perimeter_um,
    o.perimeter / o.mesh_area / d.um_per_px AS perimeter_area_ratio_per_um,
    o.elongation, o.sphericity, o.solidity, o.darkness, o.pale_share,
    CAST(o.buds AS NUMERIC) AS buds,
    CASE WHEN d.is_pooled THEN trim(replace(o.flags, 'several_organoids', ''), ',')
        ELSE o.flags END AS flags,
    d.condition,
    d.area_um2 IS NOT NULL AND d.left_out IS NULL AND (
        o.id = d.sized_id OR d.is_pooled
        AND (instr(o.flags, 'cut_by_frame') = 0 OR instr(d.flags, 'cut_by_frame') > 0)) AS analysed,
    o.x, o.y, d.path
FROM measurement_details d
JOIN outline_details o ON o.id = d.outline_id OR o.parent_id = d.outline_id AND o.object > 0
WHERE d.counts AND d.modality = 'photo' AND coalesce(o.area_px, d.area_um2) IS NOT NULL;

CREATE VIEW organoids AS
SELECT
    e.name AS experiment, g.name AS org_id, k.name AS clone, nullif(plate, '') AS plate, condition,
    nullif(control, condition) AS control, nullif(treatment, '') AS treatment, dose_text AS dose,
    details, fate, fate_day, cystic_from_day IS NOT NULL AS cystic, cystic_from_day,
    (SELECT min(day) FROM verdicts WHERE organoid_id = g.id AND +counts) AS first_day,
    (SELECT max(day) FROM verdicts WHERE organoid_id = g.id AND +counts) AS last_day
FROM samples s
JOIN experiments e ON e.id = s.experiment_id
JOIN known_organoids g ON g.id = s.organoid_id
JOIN clones k ON k.id = g.clone_id;

CREATE VIEW measurement_history AS
SELECT
    d.experiment, d.org_id, d.clone, d.day, d.lab, d.stage, o.area_px, d.um_per_px,
    o.area_px * d.um_per_px * d.um_per_px AS area_um2, o.model, o.made_at AS measured_at,
    d.counts AND o.id = d.outline_id AS counts, d.exclusion, d.path, d.sha256
FROM measurement_details d
JOIN outlines o ON o.picture_id = d.picture_id
WHERE d.organoid_id IS NOT NULL AND d.modality = 'photo';

CREATE VIEW files AS
SELECT
    w.prefix || f.path AS path, coalesce(f.state, v.state) AS state,
    CASE WHEN f.state IS NULL THEN v.reason ELSE nullif(f.reason, '') END AS reason,
    e.name AS experiment
FROM seen_files f
JOIN watch_folders w ON w.id = f.watch_folder_id
LEFT JOIN verdicts v ON v.source_id = f.source_id
LEFT JOIN experiments e ON e.id = coalesce(v.experiment_id, f.experiment_id)
UNION ALL
SELECT path, state, reason, experiment FROM measurement_details
WHERE origin != '' AND picture_id IS NOT NULL AND state != 'withdrawn';

CREATE VIEW anomalies AS
SELECT
    e.name AS experiment, g.name AS org_id, f.clone, f.day, f.lab, f.stage,
    f.kind, f.severity, f.summary AS message, w.prefix || s.path AS path
FROM findings f
JOIN experiments e ON e.id = f.experiment_id
LEFT JOIN known_organoids g ON g.id = f.organoid_id
LEFT JOIN sources s ON s.id = f.source_id
LEFT JOIN watch_folders w ON w.id = s.watch_folder_id
WHERE f.summary IS NOT NULL;

CREATE VIEW growth AS
SELECT
    e.name AS experiment, g.name AS org_id, k.name AS clone, l.name AS lab,
    earlier.day AS day_from, later.day AS day_to, s.fold_change, s.rate_per_day,
    earlier.stage AS stage_from, later.stage AS stage_to
FROM growth_steps s
JOIN verdicts later ON later.source_id = s.source_id
JOIN verdicts earlier ON earlier.source_id = s.previous_source_id
JOIN experiments e ON e.id = later.experiment_id
JOIN known_organoids g ON g.id = later.organoid_id
JOIN clones k ON k.id = g.clone_id
JOIN labs l ON l.id = later.lab_id;

CREATE VIEW features AS
SELECT d.experiment, d.org_id, d.clone, d.day, d.lab, d.stage, x.name AS feature, x.value, x.unit
FROM measurement_details d
JOIN outline_features x ON x.outline_id = d.outline_id
WHERE d.counts AND d.modality = 'photo'
AND x.name NOT IN (
    'mesh_area', 'perimeter', 'max_diameter', 'major_axis', 'minor_axis', 'equivalent_diameter',
    'elongation', 'sphericity', 'solidity', 'min_diameter', 'darkness', 'pale_share', 'buds',
    'stated_area', 'stated_diameter'
);

CREATE VIEW unsettled_files AS
SELECT
    w.prefix || f.path AS path, state, reason, experiment_id, NULL AS source_id,
    NULL AS question, seen_at AS since, 1 AS is_here
FROM seen_files f JOIN watch_folders w ON w.id = f.watch_folder_id WHERE state IS NOT NULL
AND NOT EXISTS (SELECT 1 FROM edits WHERE number = dismissal AND undone_at IS NULL)
UNION ALL
SELECT
    path, state, reason, experiment_id, source_id, question, known_on,
    origin = '' AND picture_id IS NOT NULL
FROM measurement_details WHERE state = 'held';

CREATE VIEW scan_details AS
SELECT
    d.experiment, d.org_id, d.clone, d.day, d.lab, d.stage, d.volume_mm3,
    max(CASE x.name WHEN 'cyst_volume_mm3' THEN x.value END) AS cyst_volume_mm3,
    max(CASE x.name WHEN 'cyst_fraction' THEN x.value END) AS cyst_fraction,
    max(CASE x.name WHEN 'compactness' THEN x.value END) AS compactness,
    max(CASE x.name WHEN 'mean_trace' THEN x.value END) AS mean_trace,
    max(CASE x.name WHEN 'mean_fa' THEN x.value END) AS mean_fa,
    max(CASE x.name WHEN 'mean_l1' THEN x.value END) AS mean_l1,
    max(CASE x.name WHEN 'mean_l2' THEN x.value END) AS mean_l2,
    max(CASE x.name WHEN 'mean_l3' THEN x.value END) AS mean_l3,
    max(CASE x.name WHEN 'voxel_mm3' THEN x.value END) AS voxel_mm3,
    d.flags, d.path, d.captured_at, d.model, d.sha256, d.source_id, d.organoid_id, d.experiment_id
FROM measurement_details d
JOIN outline_features x ON x.outline_id = d.outline_id
WHERE d.counts AND d.modality = 'mri'
GROUP BY d.experiment_id, d.source_id;

CREATE VIEW mri_measurements AS
SELECT
    experiment, org_id, clone, day, lab, stage, volume_mm3, cyst_volume_mm3, cyst_fraction,
    compactness, mean_trace, mean_fa, mean_l1, mean_l2, mean_l3, voxel_mm3,
    flags, path, captured_at, model, sha256
FROM scan_details;
