-- The measuring input: a forum, with another schema and other queries than the training's.
CREATE TABLE member(id int PRIMARY KEY, handle text UNIQUE, karma int DEFAULT 0);
CREATE TABLE post(id bigint PRIMARY KEY, parent bigint, author int NOT NULL REFERENCES member,
    topic int, score numeric, body text);
CREATE TABLE vote(post bigint, member int, weight int, PRIMARY KEY (post, member));
CREATE VIEW popular AS SELECT post, sum(weight) AS points FROM vote GROUP BY post;

INSERT INTO member SELECT n, 'user' || n * 4999 % 10007 FROM generate_series(1, 1800) n;
INSERT INTO post SELECT n, n * 3 / 7, 1 + n * 53 % 1800, n % 40, n * 29 % 1000 / 8.0,
    repeat('word' || n % 89 || ' ', 1 + n % 7) FROM generate_series(1, 7000) n;
INSERT INTO vote SELECT 1 + n * 11 % 7000, 1 + n * 17 % 1789, n % 5 - 1 FROM generate_series(1, 9000) n
    ON CONFLICT DO NOTHING;
CREATE INDEX ON post(parent);
CREATE INDEX ON post(author, id DESC);
ANALYZE member, post, vote;

CREATE FUNCTION browse(pages int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE total bigint := 0; part bigint;
BEGIN
    FOR n IN 1..pages LOOP
        EXECUTE format('SELECT count(*) FROM (SELECT id FROM post WHERE author = %s
            ORDER BY id DESC LIMIT 3) latest', n) INTO part;
        total := total + part;
        EXECUTE format('SELECT length(handle) + topic FROM post p LEFT JOIN member m ON m.id = author
            WHERE p.id = %s', 1 + n * 11 % 7000) INTO part;
        total := total + part;
        EXECUTE format('DELETE FROM vote WHERE post = %s AND weight < 2', n * 4);
        UPDATE member SET karma = karma + n % 3 WHERE id = 1 + n * 7 % 1800;
        INSERT INTO post VALUES (7000 + n, n, n, n % 40, 0, 'reply to ' || n);
    END LOOP;
    RETURN total;
END $$;

SELECT browse(800);

SELECT handle, points FROM popular JOIN post ON post.id = popular.post
    JOIN member ON member.id = author WHERE points > 1 ORDER BY points DESC, post.id LIMIT 5;

SELECT topic, count(DISTINCT author), avg(score) FROM post GROUP BY topic ORDER BY topic LIMIT 4;

SELECT sum((SELECT count(*) FROM post WHERE body LIKE '%d' || n || ' w%')) FROM generate_series(1, 8) n;

WITH RECURSIVE thread(id, depth) AS (SELECT 2::bigint, 0 UNION ALL
    SELECT post.id, depth + 1 FROM post JOIN thread ON parent = thread.id)
    SELECT count(*), max(depth) FROM thread;

SELECT sum(place) FROM (SELECT rank() OVER (PARTITION BY topic ORDER BY score DESC) place FROM post) s;

SELECT count(*) FROM (SELECT author FROM post WHERE topic < 15
    EXCEPT SELECT member FROM vote WHERE weight > 2) s;

UPDATE post SET score = score * 0.5 + 1, body = body || ' more' WHERE topic % 4 = 0;
