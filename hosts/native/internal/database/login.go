package database

import (
	"crypto/tls"
	"slices"
	"strings"
)

// Login is what the admin API takes over from a tenant's connection string.
type Login struct {
	Hosts          []string
	User, Password string
	// Operator says that the string is the operator's, not a caller's.
	Operator bool
	// Secure says that the string insists on TLS or names certificates.
	Secure bool
	// Verify checks a certificate as verify-ca or verify-full does. It is nil for the other modes.
	Verify *tls.Config
}

// Login reads the connection string. It does not connect.
func (t *Tenant) Login() Login {
	c := t.config
	login := Login{User: c.User, Password: c.Password, Operator: t.operator, Secure: true}
	for _, target := range targetsOf(c) {
		host := target.Host
		if strings.HasPrefix(host, "/") { // a unix socket
			host = "localhost"
		}
		if !slices.Contains(login.Hosts, host) {
			login.Hosts = append(login.Hosts, host)
		}
		login.Secure = login.Secure && target.TLSConfig != nil
	}
	login.Secure = login.Secure || t.settings["sslrootcert"] != "" || t.settings["sslcert"] != ""
	// pgx also verifies under require when a CA is named.
	if own := c.TLSConfig; verifiesCertificates(own) && t.settings["sslmode"] != "require" {
		login.Verify = &tls.Config{RootCAs: own.RootCAs, InsecureSkipVerify: own.InsecureSkipVerify, VerifyPeerCertificate: own.VerifyPeerCertificate}
	}
	return login
}

// verifiesCertificates allows for verify-ca, for which pgx skips Go's check and makes its own.
func verifiesCertificates(config *tls.Config) bool {
	return config != nil && (!config.InsecureSkipVerify || config.VerifyPeerCertificate != nil)
}
