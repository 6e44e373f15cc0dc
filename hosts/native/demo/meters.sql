-- Three weeks of made-up smart-meter readings that end at this minute.

CREATE TABLE customers (
    customer_id int PRIMARY KEY,
    name        text NOT NULL,
    kind        text NOT NULL,
    opens_hour  int NOT NULL,
    closes_hour int NOT NULL,
    open_weekends boolean NOT NULL
);
COMMENT ON TABLE customers IS 'Businesses that buy electricity';
COMMENT ON COLUMN customers.kind IS 'Line of business';
COMMENT ON COLUMN customers.opens_hour IS 'Hour (UTC) at which the working day starts';
COMMENT ON COLUMN customers.closes_hour IS 'Hour (UTC) at which the working day ends';
COMMENT ON COLUMN customers.open_weekends IS 'Whether Saturday and Sunday are working days';

CREATE TABLE meters (
    meter_id     text PRIMARY KEY,
    customer_id  int NOT NULL REFERENCES customers,
    district     text NOT NULL,
    model        text NOT NULL,
    tariff       text NOT NULL,
    rated_kw     double precision NOT NULL,
    installed_on date NOT NULL
);
COMMENT ON TABLE meters IS 'Smart electricity meters; a customer may have several';
COMMENT ON COLUMN meters.district IS 'Part of the grid that feeds the meter';
COMMENT ON COLUMN meters.tariff IS 'Price plan: flat, time-of-use or industrial';
COMMENT ON COLUMN meters.rated_kw IS 'Contracted maximum load, in kilowatts';

CREATE TABLE readings (
    ts         timestamptz NOT NULL,
    meter_id   text NOT NULL REFERENCES meters,
    voltage    double precision NOT NULL,
    power_kw   double precision NOT NULL,
    energy_kwh numeric(12, 3) NOT NULL,
    alarm      boolean NOT NULL,
    PRIMARY KEY (meter_id, ts)
);
COMMENT ON TABLE readings IS 'What each meter reports, every 15 minutes';
COMMENT ON COLUMN readings.ts IS 'End of the 15-minute interval';
COMMENT ON COLUMN readings.voltage IS 'Supply voltage, in volts; nominally 230';
COMMENT ON COLUMN readings.power_kw IS 'Mean load over the interval, in kilowatts';
COMMENT ON COLUMN readings.energy_kwh IS 'Cumulative register, in kilowatt-hours; it can be reset, so use summarize-series for consumption';
COMMENT ON COLUMN readings.alarm IS 'True when the load was over the meter''s rated_kw';

INSERT INTO customers VALUES
    (1, 'Old Town bakery',      'bakery',       3, 13, true),
    (2, 'Harbour cold store',   'cold storage', 0, 24, true),
    (3, 'Riverside offices',    'office',       8, 18, false),
    (4, 'Northgate metalworks', 'factory',      6, 22, false),
    (5, 'Old Town supermarket', 'supermarket',  7, 22, true),
    (6, 'Riverside school',     'school',       8, 16, false),
    (7, 'Harbour restaurant',   'restaurant',  11, 23, true),
    (8, 'Northgate laundry',    'laundry',      6, 17, true);

INSERT INTO meters VALUES
    ('M001', 1, 'Old Town',  'SM-100', 'time-of-use',  40, current_date - 910),
    ('M002', 2, 'Harbour',   'SM-300', 'industrial',  180, current_date - 1240),
    ('M003', 2, 'Harbour',   'SM-300', 'industrial',  120, current_date - 1240),
    ('M004', 3, 'Riverside', 'SM-200', 'flat',         60, current_date - 655),
    ('M005', 3, 'Riverside', 'SM-100', 'flat',         25, current_date - 655),
    ('M006', 4, 'Northgate', 'SM-300', 'industrial',  320, current_date - 1480),
    ('M007', 4, 'Northgate', 'SM-300', 'industrial',  150, current_date - 402),
    ('M008', 5, 'Old Town',  'SM-200', 'time-of-use',  90, current_date - 770),
    ('M009', 5, 'Old Town',  'SM-100', 'time-of-use',  30, current_date - 1615),
    ('M010', 6, 'Riverside', 'SM-200', 'flat',         50, current_date - 530),
    ('M011', 7, 'Harbour',   'SM-100', 'time-of-use',  35, current_date - 288),
    ('M012', 8, 'Northgate', 'SM-200', 'time-of-use',  70, current_date - 1033);

SELECT setseed(0.42);

-- "ago" counts intervals back from the newest reading; a day has 96.
WITH spikes (meter_id, newest, oldest) AS (
    VALUES ('M006', 130, 132), ('M002', 505, 506), ('M011', 940, 940), ('M004', 1490, 1493)
), gaps (meter_id, newest, oldest) AS (
    VALUES ('M003', 300, 323), ('M007', 820, 827), ('M010', 1200, 1295),
           ('M009', 0, 199) -- went silent
), slots AS (
    SELECT ago, ts, extract(epoch FROM ts)::bigint % 86400 / 3600.0::float8 AS hour_of_day,
           extract(isodow FROM ts AT TIME ZONE 'UTC') > 5 AS weekend
    FROM generate_series(0, 21 * 96 - 1) AS ago,
         to_timestamp(floor(extract(epoch FROM now()) / 60) * 60 - ago * 900) AS ts
), loads AS (
    SELECT ago, ts, meter_id, rated_kw, installed_on,
           rated_kw * (0.94 + 0.12 * random()) * CASE
               WHEN EXISTS (SELECT FROM spikes s WHERE s.meter_id = m.meter_id AND ago BETWEEN newest AND oldest) THEN 1.7
               -- Refrigeration follows the warmth of the day, not opening hours.
               WHEN kind = 'cold storage' THEN 0.55 + 0.12 * cos((hour_of_day - 15) * pi() / 12)
               WHEN weekend AND NOT open_weekends THEN 0.14
               ELSE 0.14 + 0.6 / (1 + exp(2 * (opens_hour - hour_of_day))) / (1 + exp(2 * (hour_of_day - closes_hour)))
           END AS true_kw
    FROM slots, meters m JOIN customers USING (customer_id)
), measured AS (
    SELECT *, CASE
               -- M012 repeated one value for a day and a half, and M008 has read ever higher for a week.
               WHEN meter_id = 'M012' AND ago BETWEEN 200 AND 343 THEN 0.4 * rated_kw
               WHEN meter_id = 'M008' AND ago < 672 THEN true_kw * (1 + 0.25 * (672 - ago) / 672)
               ELSE true_kw
           END AS kw
    FROM loads
), registers AS (
    -- The register keeps counting while a meter is not reporting.
    -- That of M005 was reset four days ago, and that of M001 once read 0 for an hour.
    SELECT *, CASE WHEN meter_id = 'M001' AND ago BETWEEN 580 AND 583 THEN 0
                   ELSE CASE WHEN was_reset THEN 0 ELSE (current_date - 21 - installed_on) * 24 * 0.4 * rated_kw END
                        + sum(round(kw::numeric, 2) / 4) OVER (PARTITION BY meter_id, was_reset ORDER BY ts)
              END AS kwh
    FROM measured, LATERAL (SELECT meter_id = 'M005' AND ago < 400 AS was_reset) AS resets
)
INSERT INTO readings
SELECT ts, meter_id, round((233 - 8 * kw / rated_kw + 2 * random())::numeric, 1), round(kw::numeric, 2), kwh, kw > rated_kw
FROM registers r
WHERE NOT EXISTS (SELECT FROM gaps g WHERE g.meter_id = r.meter_id AND ago BETWEEN newest AND oldest)
ORDER BY ts, meter_id;

CREATE INDEX readings_ts ON readings (ts);
ANALYZE customers, meters, readings;
