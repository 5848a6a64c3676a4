-- Format 2. A statement that starts with {postgres} is for that database alone.
CREATE TABLE valite_orders (
    id {id},
    key {bytes} NOT NULL UNIQUE,
    call {bytes} NOT NULL,
    run TEXT NOT NULL,
    model TEXT NOT NULL,
    tenant {bytes},
    captured BIGINT,
    placed BIGINT NOT NULL,
    -- waiting, taken, failed or answered.
    state TEXT NOT NULL,
    worker TEXT,
    -- The request until a worker replaces it with the outcome.
    body TEXT
);
{postgres} ALTER TABLE valite_orders ALTER body SET STATISTICS 0;
