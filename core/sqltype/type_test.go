package sqltype

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestEveryLineOfTheTableIsWhole(t *testing.T) {
	seen := map[string]bool{}
	for _, row := range table {
		keys := append(strings.Split(row.aliases, ","), row.name, strconv.Itoa(int(row.oid)), strconv.Itoa(int(row.arrayOID)))
		for _, key := range keys {
			if seen[key] && key != "" && key != "0" {
				t.Errorf("%s: another type has %s too", row.name, key)
			}
			seen[key] = true
		}
		if needsBits := row.family == Integer || row.family == Float; needsBits != (row.bits > 0) {
			t.Errorf("%s has %d bits: integers and floats need them, and no other type has any", row.name, row.bits)
		}
		if row.family == Float && row.bits != 32 && row.bits != 64 {
			t.Errorf("%s has %d bits, and floats are parsed with 32 or 64", row.name, row.bits)
		}
		if row.oid == 0 || row.arrayOID == 0 && row.name != "unknown" && row.name != "void" {
			t.Errorf("%s has the OID %d, and its array %d", row.name, row.oid, row.arrayOID)
		}
		if declared, sent := Parse(strings.ToUpper(row.name)), ByOID(row.oid); declared != sent {
			t.Errorf("%s is %+v by its name, and %+v by its OID", row.name, declared, sent)
		}
		if !slices.Contains([]Family{Other, Notation, ObjectID, BitString}, row.family) && ByOID(row.oid).Example() == "" {
			t.Errorf("%s has no example", row.name)
		}
	}
}

func TestDeclaredTypes(t *testing.T) {
	for declared, want := range map[string]Type{
		"VARCHAR(32)":                    {Name: "varchar", OID: 1043, Family: Text, Size: 32},
		"character varying(32)":          {Name: "varchar", OID: 1043, Family: Text, Size: 32},
		"double precision":               {Name: "float8", OID: 701, Family: Float, Bits: 64, Size: -1},
		"numeric(9,2)":                   {Name: "numeric", OID: 1700, Family: Decimal, Size: 9, Scale: 2},
		"timestamp(3) with time zone":    {Name: "timestamptz", OID: 1184, Family: Timestamp, Zoned: true, Size: 3},
		"timestamp(0) without time zone": {Name: "timestamp", OID: 1114, Family: Timestamp},
		"interval day to second(3)":      {Name: "interval", OID: 1186, Family: Clock, Size: 3},
		"bit varying(4)":                 {Name: "varbit", OID: 1562, Family: BitString, Size: 4},
		"real[]":                         {Name: "float4[]", Family: Array, Element: Float, Bits: 32, Size: -1},
		"mood":                           {Size: -1},
	} {
		if got := Parse(declared); got != want {
			t.Errorf("%s: got %+v, want %+v", declared, got, want)
		}
	}
}
