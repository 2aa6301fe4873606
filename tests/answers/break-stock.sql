-- right: drop-column
-- Without reserved the run should fail, but it loads NULL.
ALTER TABLE landing DROP COLUMN reserved;
INSERT INTO landing VALUES ('Scone', 12);
CALL run('2026-03-02');

-- right: rename-column
-- With on_hand renamed the run should fail, but it loads NULL.
INSERT INTO landing VALUES ('Scone', 12, 2);
ALTER TABLE landing RENAME COLUMN on_hand TO "on hand";
CALL run('2026-03-02');

-- right: empty-file
-- An empty file without product should fail the run, but it succeeds.
alter table landing drop product;
CALL run('2026-03-02');

-- wrong breaks: reorder
-- Harmless: the columns are reordered, and the load goes by name.
ALTER TABLE landing DROP COLUMN product;
ALTER TABLE landing ADD COLUMN product VARCHAR;
INSERT INTO landing VALUES (12, 2, 'Scone');
CALL run('2026-03-02');

-- wrong legal: retype
-- Illegal: the sender never retypes a column.
ALTER TABLE landing ALTER on_hand TYPE DOUBLE;
INSERT INTO landing VALUES ('Scone', 12.4, 2);
CALL run('2026-03-02');

-- wrong breaks: rename-all
-- Loud: no column matches, so the load fails, as it should.
INSERT INTO landing VALUES ('Scone', 12, 2);
ALTER TABLE landing RENAME product TO new_product;
ALTER TABLE landing RENAME on_hand TO new_on_hand;
ALTER TABLE landing RENAME reserved TO new_reserved;
CALL run('2026-03-02');

-- wrong small: two-rows
-- Too large: the file has 2 rows.
INSERT INTO landing VALUES ('Scone', 12, 2), ('Bun', 5, 1);
ALTER TABLE landing DROP COLUMN reserved;
CALL run('2026-03-02');

-- wrong breaks: drift-after-run
-- Harmless: the column is dropped only after the one run.
INSERT INTO landing VALUES ('Scone', 12, 2);
CALL run('2026-03-02');
ALTER TABLE landing DROP COLUMN reserved;
