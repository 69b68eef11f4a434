-- Made anew after every migration. They hold no data and use only core SQL.

CREATE VIEW capture_details AS
SELECT
    e.name AS experiment, g.name AS org_id, k.name AS clone, c.day, l.name AS lab, c.stage,
    o.area_px, c.um_per_px,
    coalesce(c.stated_area_um2, o.area_px * c.um_per_px * c.um_per_px) AS area_um2,
    coalesce(c.stated_area_um2, o.area_px * c.um_per_px * c.um_per_px) / 1e6 AS area_mm2,
    coalesce(c.stated_diameter_um, o.equivalent_diameter_px * c.um_per_px)
        AS equivalent_diameter_um,
    o.major_axis_px * c.um_per_px AS major_axis_um,
    o.minor_axis_px * c.um_per_px AS minor_axis_um,
    o.max_diameter_px * c.um_per_px AS max_diameter_um,
    o.mesh_area_px * c.um_per_px * c.um_per_px AS mesh_area_um2,
    o.perimeter_px * c.um_per_px AS perimeter_um,
    o.perimeter_px / o.mesh_area_px / c.um_per_px AS perimeter_area_ratio_per_um,
    o.elongation, o.sphericity, o.solidity,
    trim(o.flags || CASE WHEN coalesce(c.um_per_px, c.stated_area_um2) IS NULL
                         AND c.modality = 'photo' THEN ',no_calibration' ELSE '' END, ',') AS flags,
    o.confidence, o.organoid_count, c.objective, c.calibration, c.path, c.captured_at, o.model,
    p.sha256, p.width, p.height, o.x, o.y,
    c.id AS capture_id, c.experiment_id, c.organoid_id, c.picture_id, c.outline_id,
    c.model_outline_id, c.modality, c.stated_um_per_px, c.captured, c.recorded_at, c.reported_on,
    c.exclusion, c.confirmed, c.state, c.reason, c.counts, c.retired
FROM captures c
JOIN experiments e ON e.id = c.experiment_id
JOIN outlines o ON o.id = c.outline_id
LEFT JOIN organoids g ON g.id = c.organoid_id
LEFT JOIN clones k ON k.id = g.clone_id
LEFT JOIN labs l ON l.id = c.lab_id
LEFT JOIN pictures p ON p.id = c.picture_id;

CREATE VIEW measurements AS
SELECT
    experiment, org_id, clone, day, lab, stage, area_px, um_per_px, area_um2, area_mm2,
    equivalent_diameter_um, major_axis_um, minor_axis_um, max_diameter_um, mesh_area_um2,
    perimeter_um, perimeter_area_ratio_per_um, elongation, sphericity, solidity,
    (SELECT value FROM extras WHERE outline_id = model_outline_id AND name = 'cyst_probability')
        AS cyst_probability,
    flags, confidence, organoid_count, objective, calibration, path, captured_at, model, sha256
FROM capture_details
WHERE counts AND modality = 'photo';

CREATE VIEW measurement_history AS
SELECT
    d.experiment, d.org_id, d.clone, d.day, d.lab, d.stage, o.area_px, d.um_per_px,
    o.area_px * d.um_per_px * d.um_per_px AS area_um2, o.model, o.made_at AS measured_at,
    d.counts AND o.id = d.outline_id AS counts, d.exclusion, d.path, d.sha256
FROM capture_details d
JOIN outlines o ON o.picture_id = d.picture_id
WHERE d.organoid_id IS NOT NULL AND d.modality = 'photo';

CREATE VIEW files AS
SELECT
    f.path, coalesce(f.state, c.state) AS state,
    CASE WHEN f.state IS NULL THEN c.reason ELSE nullif(f.reason, '') END AS reason,
    e.name AS experiment
FROM seen_files f
JOIN experiments e ON e.id = f.experiment_id
LEFT JOIN captures c ON c.id = f.capture_id;

CREATE VIEW anomalies AS
SELECT
    e.name AS experiment, g.name AS org_id, f.clone, f.day, f.lab, f.stage,
    f.kind, f.severity, f.message, c.path
FROM findings f
JOIN experiments e ON e.id = f.experiment_id
LEFT JOIN organoids g ON g.id = f.organoid_id
LEFT JOIN captures c ON c.id = f.capture_id;

CREATE VIEW growth AS
SELECT
    e.name AS experiment, g.name AS org_id, k.name AS clone, l.name AS lab,
    earlier.day AS day_from, later.day AS day_to, s.fold_change, s.rate_per_day,
    earlier.stage AS stage_from, later.stage AS stage_to
FROM steps s
JOIN captures later ON later.id = s.capture_id
JOIN captures earlier ON earlier.id = s.previous_capture_id
JOIN experiments e ON e.id = later.experiment_id
JOIN organoids g ON g.id = later.organoid_id
JOIN clones k ON k.id = g.clone_id
JOIN labs l ON l.id = later.lab_id;

CREATE VIEW features AS
SELECT d.experiment, d.org_id, d.clone, d.day, d.lab, d.stage, x.name AS feature, x.value
FROM capture_details d
JOIN extras x ON x.outline_id = d.outline_id
WHERE d.counts AND d.modality = 'photo';

CREATE VIEW unsettled_files AS
SELECT path, state, reason, experiment_id, NULL AS capture_id, seen_at AS since
FROM seen_files WHERE state IS NOT NULL
UNION ALL
SELECT path, state, reason, experiment_id, id, min(captured_at, recorded_at)
FROM captures WHERE state = 'held';

CREATE VIEW scan_details AS
SELECT
    d.experiment, d.org_id, d.clone, d.day, d.lab, d.stage,
    max(CASE x.name WHEN 'volume_mm3' THEN x.value END) AS volume_mm3,
    max(CASE x.name WHEN 'cyst_volume_mm3' THEN x.value END) AS cyst_volume_mm3,
    max(CASE x.name WHEN 'cyst_fraction' THEN x.value END) AS cyst_fraction,
    max(CASE x.name WHEN 'compactness' THEN x.value END) AS compactness,
    max(CASE x.name WHEN 'mean_trace' THEN x.value END) AS mean_trace,
    max(CASE x.name WHEN 'mean_fa' THEN x.value END) AS mean_fa,
    max(CASE x.name WHEN 'mean_l1' THEN x.value END) AS mean_l1,
    max(CASE x.name WHEN 'mean_l2' THEN x.value END) AS mean_l2,
    max(CASE x.name WHEN 'mean_l3' THEN x.value END) AS mean_l3,
    max(CASE x.name WHEN 'voxel_mm3' THEN x.value END) AS voxel_mm3,
    d.flags, d.path, d.captured_at, d.model, d.sha256,
    d.capture_id, d.organoid_id, d.experiment_id, d.recorded_at, d.reported_on
FROM capture_details d
JOIN extras x ON x.outline_id = d.outline_id
WHERE d.counts AND d.modality = 'mri'
GROUP BY d.experiment_id, d.capture_id;

CREATE VIEW mri_measurements AS
SELECT
    experiment, org_id, clone, day, lab, stage, volume_mm3, cyst_volume_mm3, cyst_fraction,
    compactness, mean_trace, mean_fa, mean_l1, mean_l2, mean_l3, voxel_mm3,
    flags, path, captured_at, model, sha256
FROM scan_details;
