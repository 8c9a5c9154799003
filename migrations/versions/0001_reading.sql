-- What desks query. The <type>_events views come from the catalogue, in store/views.py.

CREATE VIEW finevents.events AS
SELECT id, revision, type, status, confidence, source, news_id, symbols, parties, novel, story_id,
       cause, position, published_at, received_at, stored_at, arguments, securities, trigger,
       model, news_version
FROM finevents.revisions
WHERE superseded_at IS NULL AND action <> 'withdrawn';

CREATE VIEW finevents.events_by_symbol AS
SELECT events.*, symbol FROM finevents.revision_symbols JOIN finevents.events USING (position);

CREATE VIEW finevents.event_feed AS
SELECT id, revision, type, status, confidence, source, news_id, symbols, parties, novel, story_id,
       cause, position, published_at, received_at, stored_at, arguments, securities, trigger,
       model, news_version, action, superseded_at
FROM finevents.revisions;

-- One plain SELECT, so that the planner inlines it and a caller's conditions use the indexes.
CREATE FUNCTION finevents.events_as_of(moment timestamptz) RETURNS SETOF finevents.events
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT id, revision, type, status, confidence, source, news_id, symbols, parties, novel,
           story_id, cause, position, published_at, received_at, stored_at, arguments, securities,
           trigger, model, news_version
    FROM finevents.event_feed
    WHERE stored_at <= moment AND (superseded_at IS NULL OR superseded_at > moment)
      AND action <> 'withdrawn'
$$;

CREATE VIEW finevents.news AS
SELECT source, id, title, text, published_at, updated_at, url, withdrawn, received_at, version
FROM finevents.news_versions
WHERE is_current;

CREATE VIEW finevents.feed_status AS
SELECT worker, heartbeat_at, lag, state, partitions,
       clock_timestamp() - heartbeat_at AS silent_for
FROM finevents.heartbeats;

CREATE FUNCTION finevents.parties_like(part text) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET enable_seqscan = off AS $$
BEGIN
    RETURN ARRAY(
        SELECT name FROM finevents.party_names
        WHERE finevents.character_pairs(name) @> finevents.character_pairs(part)
          AND strpos(lower(name), lower(part)) > 0);
END $$;

-- A date's value is ISO 8601 cut to what is known: 2019, 2019-03 or 2019-03-28.
CREATE FUNCTION finevents.first_day(value text) RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT make_date(substr(value, 1, 4)::integer, substr(value || '-01', 6, 2)::integer,
                     substr(value || '-01-01', 9, 2)::integer)
$$;

CREATE FUNCTION finevents.date_precision(value text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN length(value) > 7 THEN 'day' WHEN length(value) > 4 THEN 'month'
                WHEN length(value) > 0 THEN 'year' END
$$;
