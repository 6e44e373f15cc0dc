// Package egress decides which hosts a caller's headers may make the server connect to.
package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// ErrRefused marks a host that the operator has not allowed.
var ErrRefused = errors.New("this server may not connect to")

// Network is how connections are made. The zero value is the machine's own.
type Network struct {
	Lookup func(ctx context.Context, host string) ([]string, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// Policy is --allow-db-host, over a network.
type Policy struct {
	Network
	allowed []entry
}

// entry is a name or a range of addresses, on one port or on any.
type entry struct {
	name, port string
	prefix     netip.Prefix
}

// NewPolicy takes host names, addresses and CIDR ranges. A name or an address may have a port.
func NewPolicy(allowed []string, network Network) (*Policy, error) {
	if network.Lookup == nil {
		network.Lookup = net.DefaultResolver.LookupHost
	}
	if network.Dial == nil {
		network.Dial = new(net.Dialer).DialContext
	}
	p := &Policy{Network: network}
	for _, text := range allowed {
		var e entry
		host := text
		if name, port, err := net.SplitHostPort(text); err == nil {
			host, e.port = name, port
		}
		if prefix, err := netip.ParsePrefix(text); err == nil {
			e = entry{prefix: prefix}
		} else if strings.ContainsAny(text, "/*@ ") {
			return nil, errors.New("--allow-db-host takes names, addresses and ranges, such as db.example.com, 10.0.0.5:26257 or 10.0.0.0/8")
		} else {
			e.name = canonical(host)
		}
		p.allowed = append(p.allowed, e)
	}
	return p, nil
}

func canonical(host string) string {
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.Unmap().WithZone("").String()
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

// SameHost compares two hosts as they are written: what a name resolves to is not to be trusted.
func SameHost(a, b string) bool { return canonical(a) == canonical(b) }

// Lists reports whether the operator named the host, or a range that holds it.
func (p *Policy) Lists(host, port string) bool {
	host = canonical(host)
	address, _ := netip.ParseAddr(host) // a name is in no range
	return slices.ContainsFunc(p.allowed, func(e entry) bool {
		return (e.name == host || e.prefix.Contains(address)) && (e.port == "" || e.port == port)
	})
}

// Admit refuses a caller's host that is not listed, when there is a list.
func (p *Policy) Admit(host, port string) error {
	if len(p.allowed) > 0 && !p.Lists(host, port) {
		return fmt.Errorf("%w %.100s: it is not in --allow-db-host", ErrRefused, net.JoinHostPort(host, port))
	}
	return nil
}

// Resolve looks up a caller's host. Connect to the addresses that it gives, so that the name cannot
// change its meaning after the check.
func (p *Policy) Resolve(ctx context.Context, host string) ([]string, error) {
	addresses, err := p.Lookup(ctx, host)
	for _, address := range addresses {
		if isLinkLocalOrMetadata(address) && !p.listsOnAnyPort(host) && !p.listsOnAnyPort(address) {
			return nil, fmt.Errorf("%w %.100s: a link-local or cloud metadata address must be listed in --allow-db-host", ErrRefused, host)
		}
	}
	return addresses, err
}

func (p *Policy) listsOnAnyPort(host string) bool {
	return slices.ContainsFunc(p.allowed, func(e entry) bool { return p.Lists(host, e.port) })
}

// These metadata services are outside the link-local range.
const (
	alibabaMetadata = "100.100.100.200"
	awsMetadataIPv6 = "fd00:ec2::254"
)

// isLinkLocalOrMetadata fails closed: it is true of what is no address.
func isLinkLocalOrMetadata(text string) bool {
	text = canonical(text)
	address, err := netip.ParseAddr(text)
	return err != nil || address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast() || text == alibabaMetadata || text == awsMetadataIPv6
}

// DialChecked connects to a caller's address through Resolve.
func (p *Policy) DialChecked(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addresses, err := p.Resolve(ctx, host)
	for _, resolved := range addresses {
		var conn net.Conn
		if conn, err = p.Dial(ctx, network, net.JoinHostPort(resolved, port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}
