-- Format 1. {id} and {bytes} stand for each database's own types.
CREATE TABLE valite_journal (
    id {id},
    -- The first four bytes of `call`: an index this narrow dirties few pages in a commit.
    bucket BIGINT NOT NULL,
    key {bytes} NOT NULL,
    call {bytes} NOT NULL,
    run TEXT NOT NULL,
    -- Decimal text, since SQLite has no exact number type.
    cost TEXT,
    -- UTF-8 bytes, since a name from a log may hold a NUL, which PostgreSQL's text cannot.
    tenant {bytes},
    captured BIGINT,
    body TEXT
);
CREATE INDEX valite_journal_bucket ON valite_journal (bucket);
CREATE INDEX valite_journal_run ON valite_journal (run);
CREATE TABLE valite_records (
    id {id},
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    version BIGINT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (kind, name, version)
);
CREATE TABLE valite_documents (
    id {id},
    collection TEXT NOT NULL,
    key {bytes} NOT NULL,
    tenant {bytes},
    captured BIGINT,
    body TEXT
);
CREATE INDEX valite_documents_collection ON valite_documents (collection, id);
-- Recent commits to a server, so that one whose confirmation was lost is not made twice.
CREATE TABLE valite_receipts (token {bytes} PRIMARY KEY, issued BIGINT NOT NULL);
CREATE INDEX valite_receipts_issued ON valite_receipts (issued);
