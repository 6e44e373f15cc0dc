-- What KWDB's own functions mean, in plain PostgreSQL. Each works in the connection's zone.

-- A query that has no single right answer raises this code, and another is drawn.
CREATE FUNCTION undecided() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'there is no single right answer' USING ERRCODE = 'TIE00';
END $$;

CREATE FUNCTION defined(value anyelement) RETURNS anyelement LANGUAGE sql AS $$
    SELECT CASE WHEN value IS NOT NULL OR undecided() THEN value END $$;

-- Buckets follow the wall clock, counted from 0001-01-01, a Monday. Those of an hour or less keep the
-- instant's offset, so the two hours that share a name in autumn stay apart.
CREATE FUNCTION short_bucket(instant timestamptz, width interval) RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT instant - (instant::timestamp - date_bin(width, instant::timestamp, '0001-01-01')) $$;

CREATE FUNCTION long_bucket(instant timestamptz, width interval) RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT date_bin(width, instant::timestamp, '0001-01-01')::timestamptz $$;

-- The first of the candidates, which are sorted by their ranks.
CREATE FUNCTION leader(candidates anyarray, ranks anycompatiblearray) RETURNS anyelement LANGUAGE plpgsql AS $$
BEGIN
    IF cardinality(ranks) > 0 AND ranks[1] IS NULL THEN
        PERFORM undecided();
    END IF;
    FOR i IN 2..coalesce(cardinality(ranks), 0) LOOP
        EXIT WHEN ranks[i] IS DISTINCT FROM ranks[1];
        IF candidates[i] IS DISTINCT FROM candidates[1] THEN
            PERFORM undecided();
        END IF;
    END LOOP;
    RETURN candidates[1];
END $$;

-- The engines round a float that lies on a half in different directions.
CREATE FUNCTION round_untied(value numeric, digits int) RETURNS float8 LANGUAGE sql AS $$
    SELECT CASE WHEN value IS NULL OR round(value - 1e-9, digits) = round(value + 1e-9, digits) OR undecided()
        THEN round(value, digits) END $$;

CREATE FUNCTION newer(older anyelement, value anyelement) RETURNS anyelement LANGUAGE sql STRICT AS $$ SELECT value $$;
CREATE AGGREGATE latest_known(anyelement) (SFUNC = newer, STYPE = anyelement);

-- The area under the straight lines between the readings, over the time that they span.
CREATE FUNCTION twa(instants timestamptz[], readings float8[]) RETURNS float8 LANGUAGE sql AS $$
    SELECT CASE WHEN count(*) = 1 THEN min(reading)
        WHEN min(seconds) > 0 OR count(*) = 0 OR undecided() THEN sum(height * seconds) / sum(seconds) END
    FROM (
        SELECT reading, (reading + lag(reading) OVER earlier) / 2 AS height,
            extract(epoch FROM instant - lag(instant) OVER earlier)::float8 AS seconds
        FROM unnest(instants, readings) AS points (instant, reading) WINDOW earlier AS (ORDER BY instant)
    ) AS trapezoids $$;

-- One column of FILL. KWDB rounds what LINEAR estimates to two decimals. The constant is always 7.
CREATE FUNCTION fill(mode text, wanted timestamptz, reach interval, instants timestamptz[], readings float8[])
RETURNS float8 LANGUAGE sql AS $$
    WITH known AS (
        SELECT reading, extract(epoch FROM instant - wanted)::float8 AS away FROM unnest(instants, readings) AS points (instant, reading)
        WHERE reading IS NOT NULL AND instant BETWEEN wanted - reach AND wanted + reach
    ), before AS (SELECT * FROM known WHERE away < 0 ORDER BY away DESC LIMIT 1),
    after AS (SELECT * FROM known WHERE away > 0 ORDER BY away LIMIT 1)
    SELECT coalesce((SELECT reading FROM known WHERE away = 0), CASE mode
        WHEN 'CONSTANT' THEN 7
        WHEN 'PREVIOUS' THEN (SELECT reading FROM before)
        WHEN 'NEXT' THEN (SELECT reading FROM after)
        WHEN 'CLOSER' THEN (SELECT reading FROM known ORDER BY abs(away), away LIMIT 1)
        WHEN 'LINEAR' THEN (
            SELECT round_untied((before.reading + (after.reading - before.reading) * before.away / (before.away - after.away))::numeric, 2)
            FROM before, after)
    END) $$;
