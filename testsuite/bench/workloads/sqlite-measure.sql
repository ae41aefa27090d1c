-- The measuring input: a forum, with another schema and other queries than the training's.
CREATE TABLE member(id INTEGER PRIMARY KEY, handle TEXT UNIQUE, karma INTEGER DEFAULT 0, bio TEXT);
CREATE TABLE post(id INTEGER PRIMARY KEY, parent INTEGER, author INTEGER NOT NULL, topic INTEGER,
    written INTEGER, score REAL, body TEXT);
CREATE TABLE vote(post INTEGER, member INTEGER, weight INTEGER, PRIMARY KEY (post, member))
    WITHOUT ROWID;
CREATE INDEX post_parent ON post(parent);
CREATE VIEW popular AS SELECT post, sum(weight) AS points FROM vote GROUP BY post;
CREATE TRIGGER earn AFTER INSERT ON post WHEN new.id % 4 = 0
    BEGIN UPDATE member SET karma = karma + 1 WHERE id = new.author; END;
BEGIN;
-- repeat 1800
INSERT INTO member(id, handle, bio) VALUES (?1, words(1) || ?1, words(pick(9)));
-- repeat 9000
INSERT INTO post VALUES (?1, pick(?1) - 1, pick(1800), pick(40), 1600000000 + ?1 * 600 + pick(500),
    pick(1000) * 0.125, words(3 + pick(12)));
-- repeat 14000
INSERT OR IGNORE INTO vote VALUES (pick(9000), pick(1800), pick(5) - 2);
COMMIT;
CREATE INDEX post_author ON post(author, written DESC);
CREATE INDEX post_topic ON post(topic, score);
-- repeat 1800
SELECT id, substr(body, 1, 30) FROM post WHERE author = ?1 ORDER BY written DESC LIMIT 4;
-- repeat 6000
SELECT handle, score FROM post JOIN member ON member.id = author WHERE post.id = ?1 * 11 % 9000;
-- repeat 3
SELECT handle, points FROM popular JOIN post ON post.id = popular.post
    JOIN member ON member.id = author WHERE points > ?1 ORDER BY points DESC, post.id LIMIT 50;
-- repeat 5
SELECT topic, count(DISTINCT author), avg(score), max(written) FROM post WHERE score > ?1 * 15
    GROUP BY topic;
-- repeat 6
SELECT count(*) FROM post WHERE body LIKE 'su%' OR body LIKE '%ve' || char(96 + ?1 * 2) || '%';
-- repeat 25
WITH RECURSIVE thread(id, depth) AS (SELECT ?1 + 5, 0 UNION ALL
    SELECT post.id, depth + 1 FROM post JOIN thread ON parent = thread.id)
    SELECT count(*), max(depth) FROM thread;
-- prepare 450
SELECT p.id, CASE WHEN p.score > 60 THEN 'high' ELSE lower(m.handle) END FROM post p, member m
    WHERE m.id = p.author AND p.parent = ?1 + 900 AND EXISTS (SELECT 1 FROM vote WHERE post = p.id)
    ORDER BY 1;
-- prepare 700
INSERT OR REPLACE INTO vote(post, member, weight) VALUES (?1, ?1 % 50 + 1, 2);
SELECT id, rank() OVER (PARTITION BY topic ORDER BY score DESC) FROM post WHERE id % 3 = 0;
SELECT author FROM post WHERE topic < 15 EXCEPT SELECT member FROM vote WHERE weight > 2;
SELECT strftime('%Y-%m', written, 'unixepoch') AS month, printf('%.1f', sum(score)),
    length(group_concat(topic)) FROM post WHERE id <= 2500 GROUP BY month;
SELECT id, trim(bio) FROM member ORDER BY bio, id;
BEGIN;
-- repeat 12
UPDATE post SET score = score * 0.5 + 1, body = body || ' ' || words(1) WHERE topic = ?1 * 3;
-- repeat 2000
DELETE FROM vote WHERE post = ?1 * 4;
DELETE FROM post WHERE author IN (SELECT id FROM member WHERE karma = 0);
COMMIT;
SELECT count(*), sum(karma) FROM member LEFT JOIN post ON author = member.id WHERE post.id IS NULL;
