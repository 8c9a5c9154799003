-- A worker plans a batch from what look_up tells it, and write_batch stores the plan if that still
-- holds. Both keep their query plans for a session, which may begin on empty tables: hence the
-- planner settings, and OFFSET 0 to keep each lookup a probe of an index.

-- What is stored about a batch's items, and the first reports that its events might repeat.
CREATE FUNCTION finevents.look_up(question jsonb) RETURNS text
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    versions json;
    events json;
    stories json;
    letters json;
BEGIN
    SELECT json_agg(known ORDER BY known.item, known.version) INTO versions
    FROM jsonb_to_recordset(question -> 'items') AS asked (item uuid), LATERAL (
        SELECT item, version, is_current, withdrawn, updated_at, received_at
        FROM finevents.news_versions WHERE item = asked.item OFFSET 0) AS known;

    IF versions IS NOT NULL THEN
        SELECT json_agg(latest ORDER BY latest.position) INTO events
        FROM jsonb_to_recordset(question -> 'items') AS asked (item uuid, id text), LATERAL (
            SELECT item, position, message FROM finevents.revisions
            WHERE news_id = asked.id AND item = asked.item AND superseded_at IS NULL
            OFFSET 0) AS latest;
    END IF;

    -- The limits bound the cost of an event whose party is in the news all day.
    SELECT json_agg(first ORDER BY first.position) INTO stories
    FROM (
        SELECT DISTINCT near.position
        FROM jsonb_to_recordset(question -> 'facts') AS fact (
                keys text[], told_at timestamptz, shares float8[], money float8[]),
            unnest(fact.keys) AS wanted (key),
            LATERAL (
                SELECT position FROM (
                    SELECT * FROM finevents.story_keys
                    WHERE key = wanted.key COLLATE "C"
                      AND told_at BETWEEN fact.told_at - interval '168 hours'
                                      AND fact.told_at + interval '168 hours'
                    ORDER BY told_at DESC LIMIT 200) AS recent
                WHERE shares_low <= fact.shares[2] AND shares_high >= fact.shares[1]
                  AND money_low <= fact.money[2] AND money_high >= fact.money[1]
                LIMIT 20) AS near
    ) AS candidate, LATERAL (
        SELECT item, position, message FROM finevents.revisions
        WHERE position = candidate.position AND superseded_at IS NULL OFFSET 0) AS first;

    SELECT json_object_agg(fingerprint, received_at ORDER BY fingerprint) INTO letters
    FROM finevents.dead_letters
    WHERE fingerprint = ANY (ARRAY(SELECT jsonb_array_elements_text(question -> 'origins')::uuid));

    RETURN json_build_array(versions, events, stories, letters)::text;
END $$;

-- Stores a plan. If look_up's answer is no longer the one with the digest `assumed`, it changes
-- nothing and gives only the new answer, provided that is short.
--
-- Writers take turns from the lock to their commit, so positions become visible in order. The
-- result is small and a call is its own transaction, so a frozen client cannot keep the lock.
CREATE FUNCTION finevents.write_batch(
    lock_key bigint, question jsonb, assumed bytea, plan jsonb,
    OUT last_position bigint, OUT stamp timestamptz, OUT new_dead_letters integer, OUT answer text)
LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    -- Parsed before the lock is taken. Their positions count from 1 within the batch. Escaped
    -- backslashes are respelled first, so that only a real NUL is replaced.
    added finevents.revisions[] := ARRAY(
        SELECT jsonb_populate_record(planned,
            replace(replace(planned.message, '\\', '\u005c'), '\u0000', '\ufffd')::jsonb)
        FROM jsonb_populate_recordset(NULL::finevents.revisions, plan -> 'revisions') AS planned);
BEGIN
    PERFORM pg_advisory_xact_lock(lock_key);
    answer := finevents.look_up(question);
    IF sha256(convert_to(answer, 'UTF8')) <> assumed THEN
        -- What fits the server's send buffer is not sent until the lock is released.
        answer := CASE WHEN octet_length(answer) < 7000 THEN answer END;
        RETURN;
    END IF;
    answer := NULL;

    IF plan -> 'replaced' <> '[]' THEN
        UPDATE finevents.news_versions SET is_current = false
        WHERE item = ANY (ARRAY(SELECT jsonb_array_elements_text(plan -> 'replaced')::uuid))
          AND is_current;
    END IF;
    INSERT INTO finevents.news_versions (
        item, version, is_current, withdrawn, published_at, updated_at, received_at,
        source, id, url, title, text, original)
    SELECT item, version, is_current, withdrawn, published_at, updated_at, received_at,
           source, id, url, title, text, original
    FROM jsonb_populate_recordset(NULL::finevents.news_versions, plan -> 'news');

    IF plan -> 'resolved' <> '[]' THEN
        DELETE FROM finevents.dead_letters
        WHERE fingerprint = ANY (ARRAY(SELECT jsonb_array_elements_text(plan -> 'resolved')::uuid));
    END IF;
    new_dead_letters := 0;
    IF plan -> 'dead_letters' <> '[]' THEN
        WITH letter AS (
            INSERT INTO finevents.dead_letters (
                topic, partition, "offset", key, value, cause, received_at, fingerprint)
            SELECT topic, partition, "offset", key, value, cause, received_at, fingerprint
            FROM jsonb_populate_recordset(NULL::finevents.dead_letters, plan -> 'dead_letters')
            ON CONFLICT (fingerprint) DO UPDATE SET cause = excluded.cause
            RETURNING xmax = 0 AS inserted)
        SELECT count(*) FILTER (WHERE inserted) INTO new_dead_letters FROM letter;
    END IF;

    last_position := 0;
    IF cardinality(added) = 0 THEN
        RETURN;
    END IF;
    -- Whatever might make this call wait comes before the stamp.
    LOCK finevents.revisions IN ROW EXCLUSIVE MODE;
    SELECT position, stored_at INTO last_position, stamp
    FROM finevents.revisions ORDER BY position DESC LIMIT 1;
    last_position := coalesce(last_position, 0);

    INSERT INTO finevents.party_names
    SELECT jsonb_array_elements_text(plan -> 'parties') ON CONFLICT DO NOTHING;
    INSERT INTO finevents.revision_symbols
    SELECT unnest(symbols), last_position + position FROM unnest(added);
    INSERT INTO finevents.story_keys
    SELECT unnest(keys), told_at, last_position + position,
           shares[1], shares[2], money[1], money[2]
    FROM jsonb_to_recordset(plan -> 'stories') AS story (
        position bigint, keys text[], told_at timestamptz, shares float8[], money float8[]);
    -- A first revision is leased to its writer. A later one may have to wait for the one before.
    INSERT INTO finevents.outbox
    SELECT last_position + position, id, now(), CASE WHEN revision > 1 THEN now()
        ELSE clock_timestamp() + (plan ->> 'lease')::float8 * interval '1 second' END
    FROM unnest(added);
    PERFORM pg_notify('finevents', (last_position + cardinality(added))::text);

    stamp := greatest(clock_timestamp(), stamp);
    INSERT INTO finevents.revisions
    SELECT last_position + position, id, revision, action, cause, type, status, confidence, source,
           news_id, item, news_version, model, novel, story_id, published_at, received_at, stamp,
           NULL, symbols, parties, securities, trigger, arguments, message
    FROM unnest(added);
    IF plan -> 'revised' <> '[]' THEN
        UPDATE finevents.revisions AS earlier SET superseded_at = stamp
        WHERE id = ANY (ARRAY(SELECT jsonb_array_elements_text(plan -> 'revised')))
          AND superseded_at IS NULL
          AND EXISTS (SELECT FROM finevents.revisions
                      WHERE id = earlier.id AND revision = earlier.revision + 1 OFFSET 0);
    END IF;
END $$;

-- Drops the text of news that arrived before a time, and returns how many versions lost theirs.
-- The digests stay, so a replay still changes nothing. Rows that a writer holds are skipped, and
-- the limit keeps the transaction short: call it until it returns 0.
CREATE FUNCTION finevents.prune_news(before timestamptz, at_most integer DEFAULT 10000)
RETURNS integer LANGUAGE sql AS $$
    WITH pruned AS (
        UPDATE finevents.news_versions SET title = NULL, text = NULL, original = NULL
        WHERE number = ANY (ARRAY(
            SELECT number FROM finevents.news_versions
            WHERE received_at < before AND original IS NOT NULL
            LIMIT at_most FOR UPDATE SKIP LOCKED))
        RETURNING 1)
    SELECT count(*)::integer FROM pruned
$$;
