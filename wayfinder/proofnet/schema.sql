-- The proof network. A row of `shelves` is one module. `packed.py` describes its columns; the views unpack them with stock SQLite.

CREATE TABLE IF NOT EXISTS shelves (
    id INTEGER PRIMARY KEY,
    module TEXT NOT NULL,
    content TEXT NOT NULL,  -- a digest of the compiled module; for Lean's own, of its source, or the commit of its toolchain
    checksum INTEGER NOT NULL,
    names TEXT NOT NULL,
    keys BLOB, stems BLOB, lines BLOB, flags BLOB, hypotheses BLOB, banks BLOB,
    constants_sizes BLOB, constants_keys BLOB, constants_places BLOB,
    pairs_sizes BLOB, pairs_keys BLOB, pairs_places BLOB,
    words_sizes BLOB, words_keys BLOB, words_places BLOB,
    labels_sizes BLOB, labels_keys BLOB, labels_places BLOB,
    links_sizes BLOB, links_keys BLOB, links_places BLOB,
    UNIQUE (module, content)
);

-- What each key stands for. Pairs of constants are too many to name.
CREATE TABLE IF NOT EXISTS dictionary (
    list TEXT, key BLOB, anchor_id INTEGER, label TEXT,
    PRIMARY KEY (list, key)
) WITHOUT ROWID;

-- The digest that a module's compiled files had at a given path, size and time.
CREATE TABLE IF NOT EXISTS stamps (path TEXT PRIMARY KEY, stamp TEXT, content TEXT) WITHOUT ROWID;

CREATE VIEW IF NOT EXISTS members AS
SELECT shelves.id AS shelf, module, name.key AS position, name.value AS entity_id,
    substr(keys, 4 * name.key + 1, 4) AS key,
    ifnull(unicode(CAST(substr(flags, name.key + 1, 1) AS TEXT)), 0) AS flags,
    substr(banks, 6 * name.key + 1, 6) AS banks,
    -- Trimming every character but the dot leaves the namespace.
    rtrim(rtrim(name.value, replace(name.value, '.', '')), '.') AS namespace
FROM shelves, json_each(names) AS name;

CREATE VIEW IF NOT EXISTS entries AS
WITH RECURSIVE lists (shelf, list, sizes, keys, places) AS (
    SELECT id, 'constants', constants_sizes, constants_keys, constants_places FROM shelves
    UNION ALL
    SELECT id, 'pairs', pairs_sizes, pairs_keys, pairs_places FROM shelves
    UNION ALL
    SELECT id, 'words', words_sizes, words_keys, words_places FROM shelves
    UNION ALL
    SELECT id, 'labels', labels_sizes, labels_keys, labels_places FROM shelves
    UNION ALL
    SELECT id, 'links', links_sizes, links_keys, links_places FROM shelves
), slots (slot) AS (
    SELECT 0 UNION ALL SELECT slot + 1 FROM slots WHERE slot < 126
), sized AS (
    SELECT shelf, list, name.key AS position, name.value AS entity_id,
        ifnull(unicode(CAST(substr(sizes, name.key + 1, 1) AS TEXT)), 0) AS size
    FROM lists JOIN shelves ON shelves.id = shelf, json_each(names) AS name
), placed AS (
    SELECT *, sum(size) OVER (PARTITION BY list, shelf ORDER BY position) - size AS start FROM sized
), cut AS MATERIALIZED (
    SELECT entity_id, list, size, substr(lists.keys, 4 * start + 1, 4 * size) AS keys,
        substr(places, start + 1, size) AS places
    FROM lists JOIN placed USING (shelf, list)
)
SELECT entity_id, list, substr(keys, 4 * slot + 1, 4) AS key,
    unicode(CAST(substr(places, slot + 1, 1) AS TEXT)) AS places
FROM cut JOIN slots ON slot < size;

CREATE VIEW IF NOT EXISTS entities AS
SELECT entity_id, CASE WHEN flags & 16 THEN 'tactic' WHEN flags & 1 THEN 'def' ELSE 'lemma' END AS kind,
    namespace, ltrim(substr(entity_id, length(namespace) + 1), '.') AS display
FROM members;

CREATE VIEW IF NOT EXISTS entity_positions AS
SELECT entity_id, bank, (at > 0) - (at < 0) AS sign, abs(at) AS depth FROM (
    SELECT entity_id, bank.value AS bank, unicode(CAST(substr(banks, bank.key + 1, 1) AS TEXT)) - 4 AS at
    FROM members, json_each('["STRUCTURE","AUTOMATION","DECOMPOSITION","DOMAIN","DEPTH","CONTEXT"]') AS bank
);

CREATE VIEW IF NOT EXISTS anchors AS
SELECT anchor_id, CASE list WHEN 'constants' THEN 'const:' WHEN 'words' THEN 'word:' ELSE '' END || label AS label,
    CASE list WHEN 'labels' THEN 'STRUCTURE' ELSE 'DOMAIN' END AS bank, 'deterministic' AS source
FROM dictionary;

CREATE VIEW IF NOT EXISTS entity_anchors AS
SELECT entity_id, anchor_id, 1.0 AS confidence FROM entries JOIN dictionary USING (list, key);

-- Neighbours in a module that share a namespace are linked; linking all that share one would be quadratic.
CREATE VIEW IF NOT EXISTS entity_links AS
WITH targets AS MATERIALIZED (SELECT entity_id, key FROM members)
SELECT entries.entity_id AS source_id, targets.entity_id AS target_id, 'depends_on' AS relation,
    CASE places WHEN 1 THEN 1.0 ELSE 0.5 END AS weight
FROM entries JOIN targets USING (key) WHERE list = 'links'
UNION ALL
SELECT entity_id, next_id, 'same_namespace', 1.0 FROM (
    SELECT entity_id, lead(entity_id) OVER (PARTITION BY shelf, namespace ORDER BY position) AS next_id
    FROM members WHERE NOT flags & 16
) WHERE next_id IS NOT NULL;

CREATE VIEW IF NOT EXISTS anchor_idf AS
SELECT anchor_id, ln((1.0 + (SELECT sum(length(flags)) FROM shelves)) / count(*)) AS idf_value
FROM entity_anchors GROUP BY anchor_id;
