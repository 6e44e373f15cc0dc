package database

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/sqltext"
)

func summary(uri string, configure func(settings) (*pgconn.Config, error)) string {
	s, err := parseSettings(uri)
	if err != nil {
		return err.Error()
	}
	config, err := configure(s)
	if err != nil {
		return err.Error()
	}
	for _, fixed := range []string{"client_encoding", "standard_conforming_strings", "datestyle", "bytea_output", "extra_float_digits"} {
		delete(config.RuntimeParams, fixed)
	}
	if config.RuntimeParams["application_name"] == applicationName {
		delete(config.RuntimeParams, "application_name")
	}
	var hosts []string
	for _, h := range newHostList(config) {
		hosts = append(hosts, h.name)
	}
	return fmt.Sprint(config.User, "@", hosts, " ", s["sslmode"], " ", config.RuntimeParams)
}

func asHeader(s settings) (*pgconn.Config, error) { return headerConfig(s, "") }

func TestPastedConnectionStrings(t *testing.T) {
	for uri, want := range map[string]string{
		"jdbc:kaiwudb://a,b:5/db?user=app&currentSchema=plant":                        "app@[a:26257 b:5]  map[search_path:plant]",
		"jdbc:postgresql://a:1/db?user=app&ssl=true&ApplicationName=x&tcpKeepAlive=1": "app@[a:1] verify-full map[application_name:x]",
		"jdbc:postgresql://a:1/db?user=app&ssl&sslfactory=x.NonValidatingFactory":     "app@[a:1] require map[]",
		"jdbc:postgresql://a:1/db?user=app&ssl=true&sslmode=verify-ca":                "app@[a:1] verify-ca map[]",
		"postgresql+psycopg2://app@a:1/db?ssl=true&keepalives=1&gssencmode=disable":   "app@[a:1] require map[]",
		"host=a hostaddr=127.0.0.1 port=1 user=app keepalives_idle=30":                "app@[127.0.0.1:1]  map[]",
		"postgresql://app@a:1?timezone=%2B08:00":                                      "map[timezone:8]",
		"postgresql://app@a:1?timezone=GMT+8":                                         "map[timezone:8]",
		"postgresql://app@a:1?timezone=GMT%208":                                       "map[timezone:8]",
		"postgresql://app@a:1?timezone=-0500":                                         "map[timezone:-5]",
		"postgresql://app@a:1?serverTimezone=UTC%2B05:30":                             "map[timezone:UTC-05:30]",
		"postgresql://app@a:1?timezone=Etc/GMT-8":                                     "map[timezone:Etc/GMT-8]",
		"postgresql://app@a:1?timezone=80":                                            "Asia/Shanghai",
		"postgresql://app@a:1?gssencmode=require":                                     "not supported",
		"postgresql://app@a:1?sslcrl=x":                                               "not supported",
		"postgresql://app@a:1?readOnly=true":                                          "--read-only",
	} {
		for _, got := range []string{summary(uri, operatorConfig), summary(uri, asHeader)} {
			if !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", uri, got, want)
			}
		}
	}
}

func TestOptionsBecomeParameters(t *testing.T) {
	for options, want := range map[string]string{
		"-csearch_path%3Da,b":                            "map[search_path:a,b]",
		"-c%20TimeZone=GMT+8%20--statement-timeout=5s":   "map[statement_timeout:5s timezone:8]",
		"-c+search_path=a+-c+lock_timeout=1":             "map[lock_timeout:1 search_path:a]",
		`-c%20application_name=a\%20b`:                   "map[application_name:a b]",
		"-cts_ignore_batcherror=on%20-cdatestyle=German": "map[]",
		"-B%2016": "-c name=value",
	} {
		uri := "postgresql://app@a:1?options=" + options
		if got := summary(uri, operatorConfig); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", options, got, want)
		}
		if got := summary(uri, asHeader); !strings.Contains(got, "may not set") {
			t.Errorf("%s in a header: got %s", options, got)
		}
	}
}

func TestAnOldVersionIsNamedAsTheCause(t *testing.T) {
	for version, want := range map[string]bool{"KaiwuDB 2.1.0": true, "KaiwuDB V2.2.2": false} {
		refusal := &pgconn.PgError{Code: "0A000", Message: "explicit transaction is not supported in TS mode"}
		(&conn{engine: Engine{sqltext.KWDB, version}}).blameVersion(refusal)
		if strings.Contains(refusal.Message, "supported versions are 2.2") != want {
			t.Errorf("%s: %s", version, refusal.Message)
		}
	}
}
