package egress_test

import (
	"context"
	"errors"
	"net"
	"testing"

	"kwdb-mcp-server/hosts/native/internal/egress"
)

var errFakeDial = errors.New("the fake network connects to nothing")

func TestAddressRules(t *testing.T) {
	names := map[string][]string{"db.test": {"10.0.0.5"}, "sly.test": {"10.0.0.5", "169.254.169.254"}}
	for _, c := range []struct {
		allowed    []string
		host, port string
		dialed     string
	}{
		{nil, "db.test", "26257", "10.0.0.5:26257"},
		{nil, "169.254.169.254", "80", ""},
		{nil, "::ffff:169.254.169.254", "80", ""},
		{nil, "fe80::1%eth0", "80", ""},
		{nil, "100.100.100.200", "80", ""},
		{nil, "sly.test", "80", ""},
		{[]string{"169.254.1.1"}, "169.254.1.1", "26257", "169.254.1.1:26257"},
		{[]string{"DB.test."}, "db.test", "26257", "10.0.0.5:26257"},
		{[]string{"db.test:26257"}, "db.test", "22", ""},
		{[]string{"10.0.0.0/24"}, "10.0.0.9", "1", "10.0.0.9:1"},
		{[]string{"10.0.0.0/24"}, "10.0.1.9", "1", ""},
	} {
		dialed := ""
		policy, err := egress.NewPolicy(c.allowed, egress.Network{
			Lookup: func(_ context.Context, host string) ([]string, error) {
				if addresses, ok := names[host]; ok {
					return addresses, nil
				}
				return []string{host}, nil
			},
			Dial: func(_ context.Context, _, address string) (net.Conn, error) {
				dialed = address
				return nil, errFakeDial
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		if err = policy.Admit(c.host, c.port); err == nil {
			_, err = policy.DialChecked(t.Context(), "tcp", net.JoinHostPort(c.host, c.port))
		}
		if dialed != c.dialed || errors.Is(err, egress.ErrRefused) != (c.dialed == "") {
			t.Errorf("%+v: dialed %q, %v", c, dialed, err)
		}
	}
	if _, err := egress.NewPolicy([]string{"*.example.com"}, egress.Network{}); err == nil {
		t.Error("a wildcard was accepted, though it would match nothing")
	}
}
