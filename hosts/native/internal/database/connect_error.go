package database

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/hosts/native/internal/egress"
)

// ConnectError is a failure to connect. pgx's text names the user, database and hosts, never the password.
type ConnectError struct{ cause error }

func (e *ConnectError) Unwrap() error { return e.cause }

func (e *ConnectError) Error() string {
	return strings.Join(strings.Fields(e.cause.Error()), " ") + ". " + adviceFor[faultOf(e.cause)]
}

// IsMisconfigured reports a wrong login, option or TLS setting, or a host that the server may not reach.
// Such a failure says nothing of the database's health, unlike a host that refuses the connection, does
// not answer, is full or is not accepting connections.
func (e *ConnectError) IsMisconfigured() bool { return faultOf(e.cause) >= faultNoTLS }

// fault is why a connection failed. Of several, the later one in this list tells more.
type fault uint8

const (
	faultUnreachable fault = iota
	faultUnknownHost       // a stopped container has no name either
	faultSilent
	faultNotAccepting
	faultFull
	faultNoTLS // this and the rest are faults of the configuration
	faultOption
	faultCertificate
	faultLogin
	faultForbiddenHost
)

var adviceFor = [...]string{
	faultUnreachable: "Check that the database is running, and its host and SQL port (KWDB's is 26257).",
	faultUnknownHost: "Check the host name.",
	faultSilent: "The host does not answer: it is frozen or overloaded, its cluster has lost quorum, or the network drops packets. " +
		"A cluster that has just lost a node can hold up logins for about 20 seconds, so try again; then check that the database is running.",
	faultNotAccepting:  "The database is not accepting connections: it is starting, draining or shutting down, or its cluster is in trouble.",
	faultFull:          "The database is at its connection limit: lower --max-connections or raise that limit.",
	faultNoTLS:         "This database has no TLS: use sslmode=disable.",
	faultOption:        "Check the user, database and options in the connection string.",
	faultCertificate:   "Name the cluster's CA with sslrootcert, and use a host name that its certificate lists.",
	faultLogin:         "Check the user and password; special characters in a URL must be percent-encoded.",
	faultForbiddenHost: "Ask the server's operator.",
}

// attemptsOf lists what went wrong with each address and TLS mode, in the order that they were tried.
func attemptsOf(err error) []error {
	joined, ok := errors.AsType[interface {
		error
		Unwrap() []error
	}](err)
	if !ok {
		return []error{err}
	}
	var attempts []error
	for _, inner := range joined.Unwrap() {
		attempts = append(attempts, attemptsOf(inner)...)
	}
	return attempts
}

func faultOf(err error) (mostTelling fault) {
	attempts := attemptsOf(err)
	for _, attempt := range attempts {
		found := faultOfAttempt(attempt)
		// Under sslmode=prefer or allow, a refusal of TLS is no fault: the host was also tried without.
		if found == faultNoTLS && slices.ContainsFunc(attempts, func(other error) bool { return isPlainRetry(attempt, other) }) {
			found = faultUnreachable
		}
		mostTelling = max(mostTelling, found)
	}
	return mostTelling
}

// isPlainRetry reports whether other failed at the same address as refused, and not for lack of TLS.
// pgx tells an attempt's address only as the first word of its text.
func isPlainRetry(refused, other error) bool {
	address, _, _ := strings.Cut(refused.Error(), " ")
	return strings.HasPrefix(other.Error(), address+" ") && faultOfAttempt(other) != faultNoTLS
}

func faultOfAttempt(err error) fault {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return faultOfRefusal(refusal)
	}
	socketErr, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, egress.ErrRefused):
		return faultForbiddenHost
	case is[*net.DNSError](err):
		return faultUnknownHost
	case is[*tls.CertificateVerificationError](err), is[x509.UnknownAuthorityError](err), is[x509.CertificateInvalidError](err),
		socketErr != nil && socketErr.Op == "remote error": // the database's TLS alert
		return faultCertificate
	case errors.Is(err, context.DeadlineExceeded), socketErr != nil && socketErr.Timeout():
		return faultSilent
	case strings.HasSuffix(err.Error(), "server refused TLS connection"): // pgx has no type for these two
		return faultNoTLS
	case strings.Contains(err.Error(), " check failed: "): // require_auth, channel_binding or sslcertmode
		return faultOption
	}
	return faultUnreachable
}

// faultOfRefusal reads the message too: KWDB gives XXUUU for a wrong password, and PgBouncer 08P01 for everything.
func faultOfRefusal(refusal *pgconn.PgError) fault {
	const (
		tooManyConnections                                 = "53300"
		lackOfResources, operatorIntervention, systemError = "53", "57", "58"
		connectionError, internalError                     = "08", "XX"
	)
	says := func(fragments ...string) bool {
		return slices.ContainsFunc(fragments, func(fragment string) bool { return strings.Contains(refusal.Message, fragment) })
	}
	inClass := func(classes ...string) bool {
		return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(refusal.Code, class) })
	}
	switch {
	case inClass(tooManyConnections), says("too many clients", "connection slots", "no more connections"):
		return faultFull
	case inClass(lackOfResources, operatorIntervention, systemError), says("timed out", "timeout", "deadline exceeded") && !says("parameter"):
		return faultNotAccepting
	case says("password", "authentication failed"):
		return faultLogin
	case inClass(connectionError, internalError) && !says("SSL", "TLS", "certificate", "authentication", "user", "database", "parameter"):
		return faultNotAccepting
	}
	return faultOption
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
