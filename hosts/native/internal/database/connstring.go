package database

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// These errors never quote the string: a password that was written wrongly can be any part of it.
var (
	errForm = errors.New("the connection string must look like postgresql://user:password@host:26257/database?sslmode=disable")

	errEncoding = errors.New("the connection string cannot be read: check the port, and percent-encode special " +
		"characters in the user name and password (@ is %40, # is %23, / is %2F, ? is %3F, % is %25)")
)

// settings is a connection string by libpq keyword. It is read here, before pgx sees it, because pgx
// opens the files that a string names while it parses, and its errors quote the string.
type settings map[string]string

func parseSettings(text string) (settings, error) {
	text = withoutOuterQuotes(strings.TrimSpace(text))
	scheme := urlScheme().FindStringSubmatch(text)
	if scheme == nil {
		s, err := parseKeywords(text)
		if err != nil {
			return nil, err
		}
		return s, s.translate(false)
	}
	s, err := parseURL(text[len(scheme[0]):])
	if err != nil {
		return nil, err
	}
	isJDBC, isKWDB := scheme[1] != "", scheme[2] != ""
	if isKWDB {
		s.setMissingPorts(kwdbPort)
	}
	return s, s.translate(isJDBC)
}

// withoutOuterQuotes drops the quotes that a shell would have, in a string pasted into a client's configuration.
func withoutOuterQuotes(text string) string {
	last := len(text) - 1
	if last > 0 && text[0] == text[last] && strings.ContainsRune(`"'`, rune(text[0])) {
		return text[1:last]
	}
	return text
}

// lazyPattern is compiled at its first use, since most of these are never needed.
func lazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const kwdbPort = "26257"

// urlScheme also takes JDBC's schemes, and SQLAlchemy's postgresql+driver.
var urlScheme = lazyPattern(`(?i)^(jdbc:)?(?:postgres(?:ql)?|(kaiwudb|kwdb))(?:\+\w+)?://`)

func (s settings) setMissingPorts(port string) {
	ports := strings.Split(s["port"], ",")
	for i := range ports {
		ports[i] = cmp.Or(ports[i], port)
	}
	s["port"] = strings.Join(ports, ",")
}

func parseURL(text string) (settings, error) {
	text, query, _ := strings.Cut(text, "?")
	authority, path, _ := strings.Cut(text, "/")
	at := strings.LastIndexByte(authority, '@')
	hostList := authority[at+1:]
	if strings.Contains(path, "@") || strings.Contains(hostList, "#") {
		return nil, errEncoding
	}
	user, password, _ := strings.Cut(authority[:max(at, 0)], ":")
	hosts, ports, ok := splitHosts(hostList)
	if !ok {
		return nil, errEncoding
	}
	pairs := []string{"user=" + user, "password=" + password, "host=" + hosts, "port=" + ports, "dbname=" + path}
	s := settings{}
	for _, pair := range append(pairs, strings.FieldsFunc(query, func(r rune) bool { return r == '&' })...) {
		if pair == "ssl" { // JDBC's short form
			pair = "ssl=true"
		}
		key, encoded, _ := strings.Cut(pair, "=")
		value, err := url.PathUnescape(encoded)
		if err != nil || !keyword().MatchString(key) {
			return nil, errEncoding
		}
		s.set(key, value)
	}
	return s, nil
}

func splitHosts(list string) (hosts, ports string, ok bool) {
	var hostNames, portNumbers []string
	for address := range strings.SplitSeq(list, ",") {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			host, port = strings.Trim(address, "[]"), ""
			if strings.Contains(host, ":") && host == address {
				return "", "", false
			}
		} else if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return "", "", false
		}
		hostNames, portNumbers = append(hostNames, host), append(portNumbers, port)
	}
	return strings.Join(hostNames, ","), strings.Join(portNumbers, ","), true
}

var (
	keyword     = lazyPattern(`^[A-Za-z_][\w.]*$`)
	keywordPair = lazyPattern(`^([A-Za-z_][\w.]*)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*))\s*`)
	escapedByte = lazyPattern(`\\(.)`)
)

func parseKeywords(text string) (settings, error) {
	s := settings{}
	for {
		pair := keywordPair().FindStringSubmatch(text)
		if pair == nil {
			return nil, errForm
		}
		s.set(pair[1], escapedByte().ReplaceAllString(pair[2]+pair[3], "$1"))
		if text = text[len(pair[0]):]; text == "" {
			return s, nil
		}
	}
}

func (s settings) set(key, value string) {
	if key = strings.ToLower(key); key == "database" {
		key = "dbname"
	}
	if value != "" {
		s[key] = value
	}
}

func (s settings) prefersStandby() bool { return s["target_session_attrs"] == "prefer-standby" }

var keywordEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// keywords writes the settings in the form that pgx reads, without the password.
func (s settings) keywords() string {
	var text strings.Builder
	for key, value := range s {
		if key != "password" {
			text.WriteString(key + "='" + keywordEscaper.Replace(value) + "' ")
		}
	}
	return text.String()
}
