CREATE TS DATABASE old-ts;
CREATE TABLE pumps (
	ts TIMESTAMPTZ(3) NOT NULL,
	v INT4 NULL
) TAGS (
	device INT4 NOT NULL,
	site INT4 ) PRIMARY TAGS(device)
	retentions 0s;
CREATE INDEX by_site on "old-ts".public.pumps(site);
