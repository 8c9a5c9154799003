-- Text cannot hold NUL, so text and jsonb columns have U+FFFD in its place. Whatever must be
-- exact is a digest, or JSON kept as text, where NUL is an escape.

CREATE TABLE finevents.news_versions (
    number       bigint GENERATED ALWAYS AS IDENTITY UNIQUE,  -- order of storing
    item         uuid NOT NULL,  -- digest of source and id
    version      uuid NOT NULL,  -- digest of the content
    is_current   boolean NOT NULL,
    withdrawn    boolean NOT NULL,
    published_at timestamptz,
    updated_at   timestamptz,
    received_at  timestamptz NOT NULL,
    source       text NOT NULL,
    id           text NOT NULL,
    url          text,
    title        text,
    text         text,
    original     text,  -- JSON of what the columns do not keep exactly; null once pruned
    PRIMARY KEY (item, version)
);
CREATE INDEX ON finevents.news_versions (id);
CREATE INDEX ON finevents.news_versions (received_at) WHERE original IS NOT NULL;

-- Append-only, except that superseded_at is set when the next revision arrives.
CREATE TABLE finevents.revisions (
    position      bigint PRIMARY KEY,
    id            text NOT NULL,
    revision      integer NOT NULL,
    action        text NOT NULL,
    cause         text NOT NULL,
    type          text NOT NULL,
    status        text NOT NULL,
    confidence    double precision NOT NULL,
    source        text NOT NULL,
    news_id       text NOT NULL,
    item          uuid NOT NULL,
    news_version  uuid NOT NULL,
    model         text NOT NULL,
    novel         boolean NOT NULL,
    story_id      text NOT NULL,
    published_at  timestamptz,
    received_at   timestamptz NOT NULL,
    stored_at     timestamptz NOT NULL,
    superseded_at timestamptz,
    symbols       text[] NOT NULL,
    parties       text[] NOT NULL,
    securities    jsonb NOT NULL,
    trigger       jsonb,
    arguments     jsonb NOT NULL,
    message       text NOT NULL,  -- as published, less position and stored_at
    UNIQUE (id, revision)
) WITH (toast_tuple_target = 8160);  -- compressing ordinary rows would slow every write
CREATE INDEX ON finevents.revisions (news_id);
CREATE INDEX ON finevents.revisions (story_id);
CREATE INDEX ON finevents.revisions (type, published_at);
CREATE INDEX ON finevents.revisions (published_at);
CREATE INDEX ON finevents.revisions (stored_at);
-- Without a pending list, no write pays for earlier ones and no reader has to scan it.
CREATE INDEX ON finevents.revisions USING gin (symbols) WITH (fastupdate = off);
CREATE INDEX ON finevents.revisions USING gin (parties) WITH (fastupdate = off);

-- An index on an array has no order, so it would read a symbol's whole history to find its latest.
CREATE TABLE finevents.revision_symbols (
    symbol   text,
    position bigint,
    PRIMARY KEY (symbol, position)
);

-- Where a later report looks for the revision that first told its fact.
CREATE TABLE finevents.story_keys (
    key         text COLLATE "C" NOT NULL,
    told_at     timestamptz NOT NULL,
    position    bigint NOT NULL,
    shares_low  double precision NOT NULL,
    shares_high double precision NOT NULL,
    money_low   double precision NOT NULL,
    money_high  double precision NOT NULL
);
CREATE INDEX ON finevents.story_keys (key, told_at);

-- Every distinct party, searchable by any part of its name with no extension.
CREATE FUNCTION finevents.character_pairs(name text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    pairs text[] := '{}';
BEGIN
    FOR start IN 1 .. length(name) - 1 LOOP
        pairs := pairs || lower(substr(name, start, 2));
    END LOOP;
    RETURN pairs;
END $$;

CREATE TABLE finevents.party_names (name text PRIMARY KEY);
CREATE INDEX ON finevents.party_names USING gin (finevents.character_pairs(name))
    WITH (gin_pending_list_limit = 64);

CREATE TABLE finevents.outbox (
    position  bigint PRIMARY KEY,
    event_id  text NOT NULL,
    queued_at timestamptz NOT NULL,
    due_at    timestamptz NOT NULL  -- in the future while a publisher holds the lease
) WITH (
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 1000,
    vacuum_truncate = off  -- truncating takes a lock that writers would wait for
);
CREATE INDEX ON finevents.outbox (event_id, position);

CREATE TABLE finevents.dead_letters (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    topic       text NOT NULL,
    partition   integer NOT NULL,
    "offset"    bigint NOT NULL,
    key         bytea,
    value       bytea,
    cause       text NOT NULL,
    received_at timestamptz NOT NULL,
    fingerprint uuid NOT NULL UNIQUE  -- digest of the message's place and bytes
);

CREATE TABLE finevents.heartbeats (
    worker       text PRIMARY KEY,
    heartbeat_at timestamptz NOT NULL,
    lag          bigint,
    state        text NOT NULL,
    partitions   integer NOT NULL
);

CREATE TABLE finevents.securities (
    code       text NOT NULL,
    exchange   text NOT NULL,
    short_name text NOT NULL,
    full_name  text NOT NULL
);

CREATE TABLE finevents.securities_loads (
    version   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    loaded_at timestamptz NOT NULL DEFAULT now()
);

-- How far each unfinished reprocessing has come.
CREATE TABLE finevents.reprocess_runs (
    run         text PRIMARY KEY,
    last_number bigint NOT NULL
);
