-- The training input: a shop.
PRAGMA foreign_keys = ON;
CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT, credit REAL);
CREATE TABLE product(code TEXT PRIMARY KEY, title TEXT, price INTEGER, stock INTEGER) WITHOUT ROWID;
CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customer, code TEXT,
    amount INTEGER CHECK (amount > 0), day INTEGER, note TEXT);
CREATE TABLE audit(sale INTEGER, old_amount INTEGER, new_amount INTEGER);
CREATE INDEX sale_customer ON sale(customer, day);
CREATE TRIGGER changed AFTER UPDATE OF amount ON sale
    BEGIN INSERT INTO audit VALUES (new.id, old.amount, new.amount); END;
BEGIN;
-- repeat 2500
INSERT INTO customer VALUES (?1, words(2), 'city ' || pick(60), pick(100000) / 100.0);
-- repeat 1500
INSERT INTO product VALUES (printf('P%05d', ?1), words(4), pick(9000), pick(50));
-- repeat 12000
INSERT INTO sale VALUES (NULL, pick(2500), printf('P%05d', pick(1500)), pick(9), pick(365),
    CASE WHEN ?1 % 3 THEN words(5) END);
COMMIT;
CREATE INDEX sale_code ON sale(code);
CREATE INDEX customer_name ON customer(name COLLATE NOCASE);
ANALYZE;
-- repeat 8000
SELECT name, credit FROM customer WHERE id = ?1 * 7 % 2500;
-- repeat 1500
SELECT s.day, p.title, p.price * s.amount FROM sale s JOIN product p USING (code)
    WHERE s.customer = ?1 ORDER BY s.day, s.id;
-- repeat 2
SELECT city, count(*), sum(amount * price), avg(credit) FROM sale
    JOIN customer c ON c.id = customer JOIN product USING (code) WHERE day > ?1 * 90
    GROUP BY city HAVING count(*) > 5 ORDER BY 3 DESC, 1;
-- repeat 8
SELECT count(*), max(length(note)) FROM sale WHERE note LIKE '%ka' || substr('lomitesu', ?1, 2) || '%';
-- repeat 12
SELECT id, day FROM sale WHERE amount BETWEEN 2 AND 6 AND day % 12 = ?1 ORDER BY note, id LIMIT 20;
-- prepare 500
SELECT c.name, (SELECT count(*) FROM sale WHERE customer = c.id AND amount IN (1, 3, 5))
    FROM customer c LEFT JOIN sale s ON s.id = c.id WHERE c.id = ?1 AND coalesce(s.day, 0) >= 0;
-- prepare 500
UPDATE product SET stock = stock + 1 WHERE code = printf('P%05d', ?1);
SELECT id, sum(amount) OVER (PARTITION BY customer ORDER BY day, id) FROM sale WHERE day < 90;
SELECT DISTINCT upper(substr(name, 1, 4)) FROM customer
    UNION SELECT replace(substr(title, 1, 5), ' ', '_') FROM product;
WITH RECURSIVE series(n, square) AS (SELECT 1, 1 UNION ALL SELECT n + 1, n * n % 97 FROM series
    WHERE n < 8000) SELECT sum(square), min(n) FROM series;
SELECT json_extract(json_object('name', name, 'list', json_array(id, city)), '$.list[1]')
    FROM customer WHERE id < 900;
SELECT date('2020-01-01', '+' || day || ' days'), round(amount / 3.0, 2) FROM sale WHERE id < 1200;
BEGIN;
-- repeat 2500
UPDATE sale SET amount = amount + 1, note = words(3) WHERE id = ?1 * 4;
-- repeat 1500
INSERT INTO product VALUES (printf('P%05d', pick(2000)), words(3), ?1, 1)
    ON CONFLICT (code) DO UPDATE SET stock = stock + 1;
SAVEPOINT trial;
DELETE FROM sale WHERE day < 40;
ROLLBACK TO trial;
-- repeat 700
DELETE FROM sale WHERE customer = ?1 * 3;
COMMIT;
SELECT count(*), total(new_amount - old_amount) FROM audit WHERE sale IN (SELECT id FROM sale);
