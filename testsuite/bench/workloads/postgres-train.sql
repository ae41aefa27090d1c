-- The training input: a shop.
CREATE TABLE customer(id int PRIMARY KEY, name text NOT NULL, city text, credit numeric(10, 2));
CREATE TABLE product(code text PRIMARY KEY, title text, price int, stock int);
CREATE TABLE sale(id serial PRIMARY KEY, customer int REFERENCES customer, code text,
    amount int CHECK (amount > 0), day date, note text);
CREATE INDEX ON sale(customer, day);

INSERT INTO customer SELECT n, 'name ' || n * 7919 % 10007, 'city ' || n % 60, n * 37 % 9000 / 7.0
    FROM generate_series(1, 2500) n;
INSERT INTO product SELECT 'P' || n, repeat(chr(97 + n % 26), n % 9) || n * 31, n * 17 % 9000, n % 50
    FROM generate_series(1, 1500) n;
INSERT INTO sale(customer, code, amount, day, note)
    SELECT 1 + n * 61 % 2500, 'P' || 1 + n * 97 % 1500, 1 + n % 9, date '2020-01-01' + n * 13 % 365,
        CASE WHEN n % 3 > 0 THEN 'note ' || n * 7907 % 9973 END FROM generate_series(1, 9000) n;
CREATE INDEX ON sale(code);
ANALYZE customer, product, sale;

CREATE FUNCTION serve(requests int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE total bigint := 0; part bigint;
BEGIN
    FOR n IN 1..requests LOOP
        EXECUTE format('SELECT length(name) FROM customer WHERE id = %s', 1 + n * 7 % 2500) INTO part;
        total := total + part;
        EXECUTE format('SELECT coalesce(sum(price * amount), 0) FROM sale JOIN product USING (code)
            WHERE customer = %s AND amount IN (1, 3, 5)', n) INTO part;
        total := total + part;
        EXECUTE format('UPDATE product SET stock = stock + 1 WHERE code = %L', 'P' || n);
        UPDATE sale SET amount = amount + 1, note = 'changed' WHERE id = n * 4;
        INSERT INTO product VALUES ('P' || n * 3, 'new', n, 1)
            ON CONFLICT (code) DO UPDATE SET stock = product.stock + 1;
        DELETE FROM sale WHERE id = n * 5 + 1;
    END LOOP;
    RETURN total;
END $$;

SELECT serve(700);

SELECT city, count(*), sum(amount * price), avg(credit) FROM sale
    JOIN customer c ON c.id = customer JOIN product USING (code)
    GROUP BY city HAVING count(*) > 5 ORDER BY 3 DESC, 1 LIMIT 5;

SELECT sum((SELECT count(*) FROM sale WHERE note LIKE '%' || n || '7%')) FROM generate_series(1, 12) n;

SELECT sum(running) FROM (SELECT sum(amount) OVER (PARTITION BY customer ORDER BY day, id) running
    FROM sale) s;

SELECT count(*) FROM (SELECT DISTINCT upper(substr(name, 1, 8)) FROM customer
    UNION SELECT replace(note, ' ', '_') FROM sale) s;

WITH RECURSIVE series(n, square) AS (SELECT 1, 1 UNION ALL SELECT n + 1, n * n % 97 FROM series
    WHERE n < 8000) SELECT sum(square), min(n) FROM series;

SELECT count(*) FROM customer c WHERE NOT EXISTS (SELECT FROM sale WHERE customer = c.id AND amount > 7);

SELECT id, day FROM sale WHERE amount BETWEEN 2 AND 6 ORDER BY note, id OFFSET 3000 LIMIT 3;
