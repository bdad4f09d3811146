package bnsql_test

import "testing"

func TestGroupsEqualGroupBy(t *testing.T) {
	needFlights()
	s := open(t)
	s.exec(`CREATE VIEW flights AS FROM 'fixtures/airlines.parquet'`)
	s.want(`SELECT count(*), count(*) FILTER (abs(counted - mean) < 1e-9 AND matched = n)
		FROM bn_groups('airlines.bn', 'avg(arr_delay)', 'origin, month', given := 'hour > 12')
		FULL JOIN (SELECT origin, month, avg(arr_delay) mean, count(*) n FROM flights WHERE hour > 12 GROUP BY ALL)
		USING (origin, month)`, "36|36")
	s.want(`SELECT count(*), count(*) FILTER (hits = n) FROM bn_groups('airlines.bn', 'origin', 'month')
		JOIN (SELECT origin state, month, count(*) n FROM flights GROUP BY ALL) USING (state, month)`, "36|36")
	s.want(`SELECT value FROM bn_groups('airlines.bn', 'count(*)', 'dep_delay') WHERE dep_delay IS NULL`, "8255.0")
	s.want(`SELECT bn_value('airlines.bn', 'sum(distance)', 'month = 2') = sum(distance) FROM flights WHERE month = 2`, "true")
	s.want(`SELECT a.value, a.counted, a.probability FROM (SELECT bn_answer('airlines.bn', 'max(dep_delay)') a)`, "1301.0|1301.0|NULL")
	s.want(`SELECT bn_value('airlines.bn', 'avg(arr_delay)', 'dep_time IS NULL')`, "NULL")
	s.want(`SELECT warnings[1].code FROM bn_versus('airlines.bn', 'count(*)', 'hour = 6', 'month = 1') LIMIT 1`, "overlapping_groups")
	s.fails(`SELECT bn_prob('airlines.bn', 'avg(hour)')`, "use bn_value")
	s.fails(`FROM bn_groups('airlines.bn', 'avg(hour)', 'carier')`, `did you mean "carrier"`)
}

// The numbers are those of the tables in asia.bif.
func TestGroupsOfAnImportedNetwork(t *testing.T) {
	needAsia()
	s := open(t)
	s.want(`SELECT smoke, round(value, 9), low, matched FROM bn_groups('asia.bn', $$lung = 'yes'$$, 'smoke')`,
		"yes|0.1|NULL|NULL;no|0.01|NULL|NULL")
	s.want(`SELECT side, round(value, 9) FROM bn_versus('asia.bn', $$lung = 'yes'$$, $$smoke = 'yes'$$, $$smoke = 'no'$$)`,
		"given|0.1;versus|0.01;difference|0.09;ratio|10.0")
	s.want(`SELECT round(bn_value('asia.bn', $$lung = 'yes'$$), 9)`, "0.055")
	s.want(`SELECT count(*) FROM bn_groups('asia.bn', 'lung', NULL)`, "0")
	s.want(`SELECT count(*) FROM bn_versus('asia.bn', 'lung', NULL, '')`, "0")
	s.fails(`SELECT bn_value('asia.bn', 'count(*)')`, "not learned from one")
}

// The numbers are those of the tables in asia.bif, where cancer does not cause smoking.
func TestEffects(t *testing.T) {
	needAsia()
	s := open(t)
	s.want(`SELECT side, round(value, 9) FROM bn_effect('asia.bn', $$smoke = 'yes'$$, 'lung=yes')`, "do|0.5")
	s.want(`SELECT round(value, 9) FROM bn_effect('asia.bn', $$dysp = 'yes'$$, '["either=no", "bronc=no"]')`, "0.1")
	s.want(`SELECT side, round(value, 9)
		FROM bn_effect('asia.bn', $$lung = 'yes'$$, 'smoke=yes', versus := 'smoke=no', adjust := '')`,
		"do|0.1;versus|0.01;difference|0.09;ratio|10.0")
	s.want(`SELECT count(*) FROM bn_effect('asia.bn', $$lung = 'yes'$$, NULL)`, "0")
	s.fails(`FROM bn_effect('asia.bn', $$lung = 'yes'$$, '')`, "nothing to impose")
	s.fails(`FROM bn_effect('asia.bn', 'lung', 'smoke=yes')`, "only a column's name")
	s.fails(`FROM bn_effect('asia.bn', $$lung = 'yes'$$, 'smoke=yes', adjust := 'asia,')`, "adjust has an empty item")
}
