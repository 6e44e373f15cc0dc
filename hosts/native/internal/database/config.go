package database

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// maxRowBytes is the largest row that is read. A row is buffered whole, so this bounds memory.
const maxRowBytes = 16 << 20

const defaultConnectTimeout = 5 * time.Second

// operatorConfig reads the operator's connection string, which may draw on PG* variables and ~/.pgpass.
func operatorConfig(s settings) (*pgconn.Config, error) {
	config, err := parseConfig(s)
	if err != nil {
		return nil, err
	}
	if password, ok := s["password"]; ok {
		config.Password = password
	}
	return withFixedSettings(config)
}

// maxHeaderHosts bounds the sockets that one call can open, since hosts may be tried side by side.
const maxHeaderHosts = 32

var (
	headerRuntimeKeys = []string{"application_name", "timezone", "search_path"}
	headerFileKeys    = []string{"sslcert", "sslkey", "sslrootcert"}
	headerKeys        = slices.Concat([]string{"host", "port", "user", "password", "dbname", "sslmode", "sslpassword",
		"connect_timeout", "target_session_attrs", "channel_binding"}, headerRuntimeKeys, headerFileKeys)
)

// headerConfig reads a caller's connection string, which gets nothing of the operator's.
func headerConfig(s settings, certDir string) (*pgconn.Config, error) {
	if err := checkHeaderSettings(s); err != nil {
		return nil, err
	}
	// pgx fills every key that is left out from the environment and the home directory.
	explicit := settings{"port": "5432", "dbname": "", "passfile": "", "sslmode": "prefer", "sslcert": "", "sslkey": "",
		"sslrootcert": "", "sslpassword": "", "sslcertmode": "allow", "sslsni": "1", "sslnegotiation": "postgres",
		"connect_timeout": "0", "target_session_attrs": "any", "channel_binding": "prefer", "require_auth": ""}
	maps.Copy(explicit, s)
	for _, key := range headerFileKeys {
		if name := s[key]; name != "" {
			path, err := underCertDir(certDir, name)
			if err != nil {
				return nil, fmt.Errorf("%s %w", key, err)
			}
			explicit[key] = path
		}
	}
	config, err := parseConfig(explicit)
	if err != nil {
		return nil, err
	}
	config.Password = s["password"]
	clear(config.RuntimeParams)
	for _, key := range headerRuntimeKeys {
		if value, ok := s[key]; ok {
			config.RuntimeParams[key] = value
		}
	}
	return withFixedSettings(config)
}

// callerConfig holds every host of a caller's list to the policy, both as it is named and as it resolves.
func (ts *Tenants) callerConfig(s settings) (*pgconn.Config, error) {
	config, err := headerConfig(s, ts.options.CertDir)
	if err != nil {
		return nil, err
	}
	policy := ts.options.Policy
	for _, target := range targetsOf(config) {
		if err := policy.Admit(target.Host, strconv.Itoa(int(target.Port))); err != nil {
			return nil, err
		}
	}
	config.LookupFunc, config.DialFunc = policy.Resolve, policy.Dial
	return config, nil
}

func checkHeaderSettings(s settings) error {
	for key := range s {
		if !slices.Contains(headerKeys, key) {
			return fmt.Errorf("it may not set %.40q; it may set %s", key, strings.Join(headerKeys, ", "))
		}
	}
	for host := range strings.SplitSeq(s["host"], ",") {
		if host == "" || strings.ContainsAny(host, `/\@`) {
			return errors.New("it must name a TCP host, not a unix socket")
		}
	}
	if strings.Count(s["host"], ",") >= maxHeaderHosts {
		return fmt.Errorf("it may list up to %d hosts", maxHeaderHosts)
	}
	if s["user"] == "" {
		return errors.New("it must name a user")
	}
	return nil
}

// underCertDir resolves a caller's file name, and refuses one that leads out of dir, by a link too.
func underCertDir(dir, name string) (string, error) {
	refusal := errors.New("must be a file under the server's --cert-dir")
	if dir == "" {
		return "", refusal
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	root, rootErr := filepath.EvalSymlinks(dir)
	path, pathErr := filepath.EvalSymlinks(name)
	relative, relativeErr := filepath.Rel(root, path)
	if errors.Join(rootErr, pathErr, relativeErr) != nil || !filepath.IsLocal(relative) {
		return "", refusal
	}
	return path, nil
}

func parseConfig(s settings) (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(s.keywords())
	if parseErr, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		parseErr.ConnString = ""
		return nil, errors.New("the connection string is wrong: " + strings.TrimPrefix(err.Error(), "cannot parse ``: "))
	}
	return config, err
}

// withFixedSettings sets what exact values and the classifier depend on.
func withFixedSettings(config *pgconn.Config) (*pgconn.Config, error) {
	parameters := settings(config.RuntimeParams)
	if err := expandOptions(parameters); err != nil {
		return nil, err
	}
	zone, err := zoneAsMeant(parameters["timezone"])
	if err != nil {
		return nil, err
	}
	parameters.set("timezone", zone)
	delete(parameters, "ts_ignore_batcherror") // KWDB would drop an INSERT's bad rows, and report success
	maps.Copy(config.RuntimeParams, map[string]string{
		"client_encoding":             "UTF8",
		"standard_conforming_strings": "on",
		"datestyle":                   "ISO",
		"bytea_output":                "hex",
		"extra_float_digits":          "3", // the shortest exact form
	})
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = applicationName
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = defaultConnectTimeout
	}
	config.MaxProtocolMessageBodyLen = maxRowBytes
	return config, nil
}

// applicationName is how the server's connections appear in the database, unless the string names another.
const applicationName = "kwdb-mcp-server"
