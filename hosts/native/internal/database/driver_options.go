package database

import (
	"errors"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/timetext"
)

// synonyms are other drivers' names, in lower case, for what libpq or the database calls otherwise.
var synonyms = map[string]string{
	"username":                  "user",
	"currentschema":             "search_path",
	"schema":                    "search_path",
	"applicationname":           "application_name",
	"fallback_application_name": "application_name",
	"connecttimeout":            "connect_timeout",
	"logintimeout":              "connect_timeout",
	"servertimezone":            "timezone",
	"channelbinding":            "channel_binding",
}

// driverTuning is options that tune another driver's sockets, caches or logs, and change no answer here.
var driverTuning = strings.Fields(`
	keepalives keepalives_idle keepalives_interval keepalives_count tcp_user_timeout sslcompression gsslib gssdelegation
	load_balance_hosts ssl_max_protocol_version client_encoding pgbouncer connection_limit pool_timeout
	tcpkeepalive tcpnodelay sockettimeout cancelsignaltimeout sslresponsetimeout sendbuffersize receivebuffersize
	loadbalancehosts hostrecheckseconds preparethreshold preparedstatementcachequeries preparedstatementcachesizemib
	preferquerymode rewritebatchedinserts defaultrowfetchsize binarytransfer stringtype autosave cleanupsavepoints
	assumeminserverversion loggerlevel loggerfile loglevel logunclosedconnections logservererrordetail protocolversion
	allowencodingchanges charset characterencoding useunicode autoreconnect allowmultiqueries rewritebatchedstatements`)

var serverTypes = map[string]string{
	"any": "any", "preferprimary": "any", "primary": "primary", "master": "primary",
	"secondary": "standby", "slave": "standby", "prefersecondary": "prefer-standby", "preferslave": "prefer-standby",
}

func (s settings) take(key string) string {
	value := s[key]
	delete(s, key)
	return value
}

func (s settings) setDefault(key, value string) {
	if s[key] == "" {
		s.set(key, value)
	}
}

// translate rewrites the options of JDBC and libpq that pgx would send on as settings of the database.
// One that asks for a protection that the server cannot give is refused, never dropped.
func (s settings) translate(jdbc bool) error {
	for synonym, key := range synonyms {
		s.setDefault(key, s.take(synonym))
	}
	for _, key := range driverTuning {
		delete(s, key)
	}
	if address := s.take("hostaddr"); s["sslmode"] != "verify-full" { // which must check the host's name
		s.set("host", address)
	} else {
		s.setDefault("host", address)
	}
	if serverType := strings.ToLower(s.take("targetservertype")); serverType != "" {
		if serverTypes[serverType] == "" {
			return errors.New("targetServerType must be any, primary, secondary or preferSecondary")
		}
		s.setDefault("target_session_attrs", serverTypes[serverType])
	}
	if isOn(s.take("readonly")) {
		return errors.New("readOnly does not stop KWDB's time-series writes: leave it out, and start the server with --read-only")
	}
	return s.translateEncryption(jdbc)
}

func (s settings) translateEncryption(jdbc bool) error {
	factory := s.take("sslfactory")
	trustsAnyone := strings.HasSuffix(factory, ".NonValidatingFactory")
	switch ssl, useSSL, required := isOn(s.take("ssl")), isOn(s.take("usessl")), isOn(s.take("requiressl")); {
	case ssl && jdbc && !trustsAnyone:
		s.setDefault("sslmode", "verify-full")
	case ssl, useSSL, required:
		s.setDefault("sslmode", "require")
	}
	switch {
	case strings.EqualFold(s.take("gssencmode"), "require"):
		return errors.New("gssencmode=require is not supported: encrypt with sslmode=verify-full")
	case strings.EqualFold(s.take("ssl_min_protocol_version"), "TLSv1.3"):
		return errors.New("ssl_min_protocol_version=TLSv1.3 is not supported: the server uses TLS 1.3 where it can, and else 1.2")
	case s["sslcrl"] != "", s["sslcrldir"] != "", s["requirepeer"] != "":
		return errors.New("sslcrl, sslcrldir and requirepeer are not supported")
	}
	return nil
}

func isOn(value string) bool {
	on, _ := strconv.ParseBool(value)
	return on || strings.EqualFold(value, "on") || strings.EqualFold(value, "yes")
}

var (
	// optionPair also takes a + for a space, as JDBC's URLs have it.
	optionPair = lazyPattern(`^[\s+]*(?:-c[\s+]*|--)([\w.-]+)=((?:[^\s\\]|\\.)*?)(\s+|\+-c|\+--|$)`)
	errOptions = errors.New(`options must be a list of -c name=value, with a backslash before each space in a value`)
)

// expandOptions turns options=-c name=value into parameters of their own: KWDB ignores options, and a pooler refuses it.
func expandOptions(parameters settings) error {
	expanded := settings{}
	for text := strings.TrimSpace(parameters.take("options")); text != ""; {
		pair := optionPair().FindStringSubmatch(text)
		if pair == nil {
			return errOptions
		}
		name := strings.ToLower(strings.ReplaceAll(pair[1], "-", "_"))
		if name == "user" || name == "database" || name == "options" {
			return errOptions
		}
		expanded[name] = escapedByte().ReplaceAllString(pair[2], "$1")
		text = strings.TrimSpace(pair[3]) + text[len(pair[0]):]
	}
	for name, value := range expanded {
		parameters.setDefault(name, value)
	}
	return nil
}

// zoneAsMeant rewrites an offset so that + is east of Greenwich. The databases read +08:00 and GMT+8 with
// POSIX's sign, as eight hours west, and +0800 as 800 hours.
func zoneAsMeant(zone string) (string, error) {
	const hour, maxHours = 60 * 60, 14
	switch east, isOffset := timetext.ParseOffset(zone); {
	case !isOffset:
		return zone, nil
	case max(east, -east)/hour > maxHours:
		return "", errors.New("timezone is more than 14 hours from UTC: name a region, such as Asia/Shanghai")
	case east%hour == 0:
		return strconv.Itoa(east / hour), nil
	default:
		return "UTC" + timetext.FormatOffset(-east), nil
	}
}
