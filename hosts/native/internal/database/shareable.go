package database

import (
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

var readableQuery = strings.NewReplacer("+", "%20", "%2F", "/", "%2C", ",")

// Shareable writes the connection string as a URL that holds no secret and works from any directory.
// It also names the environment variables that must supply what was left out.
func (t *Tenant) Shareable() (uri string, secretVariables []string) {
	s := maps.Clone(t.settings)
	if t.config.Password != "" {
		secretVariables = append(secretVariables, "PGPASSWORD")
	}
	if s["sslpassword"] != "" {
		secretVariables = append(secretVariables, "PGSSLPASSWORD")
	}
	u := url.URL{Scheme: "postgresql", User: url.User(t.config.User), Path: "/" + t.config.Database}
	if host, port := s["host"], s["port"]; host != "" && port != "" && !strings.ContainsAny(host, ",/%") {
		u.Host = net.JoinHostPort(host, port)
		delete(s, "host")
		delete(s, "port")
	}
	query := url.Values{}
	for key, value := range s {
		if slices.Contains(headerFileKeys, key) && value != "system" {
			if absolute, err := filepath.Abs(value); err == nil {
				value = absolute
			}
		}
		if !slices.Contains([]string{"user", "dbname", "password", "sslpassword"}, key) {
			query.Set(key, value)
		}
	}
	u.RawQuery = readableQuery.Replace(query.Encode())
	return u.String(), secretVariables
}
