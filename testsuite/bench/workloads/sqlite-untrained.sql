-- The untrained input: upkeep of a database, and functions that the training never calls.
PRAGMA auto_vacuum = INCREMENTAL;
CREATE TABLE sheet(id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT COLLATE RTRIM, data BLOB,
    tree TEXT, size INTEGER GENERATED ALWAYS AS (length(data)) STORED) STRICT;
WITH RECURSIVE series(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM series WHERE n < 600)
    INSERT INTO sheet(label, data, tree) SELECT words(30), CAST(words(30) AS BLOB),
        '{"a": {"b": [1, 2.5e3, null, {"c": "\u00e9\n"}], "d": true}, "e": [[], [' || n || ']]}'
    FROM series;
CREATE INDEX sheet_label ON sheet(label);
-- repeat 15
SELECT sum(length(hex(data)) + length(quote(data)) + length(quote(label))) FROM sheet;
-- repeat 3
SELECT sum(instr(label, 'kaka') + length(ltrim(label, 'aeioukltsrvndpgbcfhm '))) FROM sheet;
-- repeat 8
SELECT count(*) FROM sheet WHERE label GLOB '*[k-m][^a]?u*[xyz]';
-- repeat 5
SELECT count(atom), max(fullkey) FROM sheet, json_tree(tree);
-- repeat 10
SELECT json_group_array(json_remove(json_patch(tree, '{"a": {"d": null, "f": 7}}'), '$.e[0]'))
    FROM sheet;
-- repeat 6
SELECT ntile(7) OVER whole, cume_dist() OVER whole, nth_value(size, 3) OVER whole FROM sheet
    WINDOW whole AS (ORDER BY size GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE TIES);
-- prepare 12
PRAGMA integrity_check;
-- prepare 25
ALTER TABLE sheet RENAME COLUMN tree TO tree;
-- repeat 20
VACUUM;
DELETE FROM sheet WHERE id % 3 RETURNING unicode(label), typeof(data);
PRAGMA incremental_vacuum;
