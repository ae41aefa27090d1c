-- The untrained input: documents, text search, geometry, ranges and their kinds of index.
CREATE TABLE sheet AS SELECT n,
    ('{"a": {"b": [1, 2.5e3, null, {"c": ' || n || '}], "d": true}, "e": [[], ["x"]]}')::jsonb tree,
    point(n * 37 % 1000, n * 91 % 1000) place, int4range(n * 7 % 5000, n * 7 % 5000 + n % 40 + 1) span,
    to_tsvector('simple', 'the quick-witted fox' || n % 300 || ' jumps 3.5 times over a/b/c') words
    FROM generate_series(1, 4000) n;

CREATE INDEX ON sheet USING gin(tree);
CREATE INDEX ON sheet USING gin(words);
CREATE INDEX ON sheet USING gist(place);
CREATE INDEX ON sheet USING spgist(span);

SELECT sum(length(jsonb_pretty(jsonb_set(tree, '{a,b,1}', tree #> '{e}')))),
    count(*) FILTER (WHERE tree @? '$.a.b[*].c ? (@ > 900)') FROM sheet;

SELECT round(sum(ts_rank_cd(words, 'quick <-> witted | fox7:*'))) FROM sheet;

SELECT sum((SELECT count(*) FROM sheet WHERE place <@ box(point(k, k), point(k + 90, k + 90))))
    FROM generate_series(1, 600) k;

SELECT upper(range_agg(span)) FROM sheet;

SELECT sum(length(regexp_replace(words::text, '([a-z]+)([0-9]+|-w)', '\2\1', 'g'))) FROM sheet
    WHERE n % 4 = 0;

SELECT max(to_char(timestamptz '2001-02-03' + n * interval '7.5 hours', 'Day DD Month IYYY HH12:MI')),
    max(encode(sha512(n::text::bytea), 'base64')) FROM sheet;

SELECT round(sum(ln(n::numeric) + sqrt(n::numeric(40, 30)))) FROM sheet WHERE n % 4 = 0;
