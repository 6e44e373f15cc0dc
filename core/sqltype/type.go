// Package sqltype is the one table of the engines' value types, and writes their SQL literals.
package sqltype

import (
	"strconv"
	"strings"
)

// Family is a group of types whose values are read and written alike.
type Family uint8

// The families.
const (
	Other    Family = iota // not looked into, and may hold what a user wrote; also every unknown type
	Notation               // not looked into, and in the database's own notation
	Boolean
	Integer
	ObjectID // a whole number that is no quantity
	Float
	Decimal
	Text
	Bytes
	BitString
	Timestamp
	Date
	Clock // a time of day, or an interval
	JSON
	Geometry
	Array
)

// IsNumber reports a quantity.
func (f Family) IsNumber() bool { return f == Integer || f.IsFraction() }

// IsFraction reports a quantity that need not be whole.
func (f Family) IsFraction() bool { return f == Float || f == Decimal }

// IsTime reports a place in the calendar.
func (f Family) IsTime() bool { return f == Timestamp || f == Date }

// IsFreeText reports values that may be any text that a user wrote.
func (f Family) IsFreeText() bool { return f == Other || f == Text || f == JSON || f == Geometry }

// Type is what is known of a value's type.
type Type struct {
	// Name is the short name that results show, such as "int8" or "text[]".
	Name string
	OID  uint32
	// Element is the family of an Array's elements.
	Family, Element Family
	// Bits is the width of an Integer or a Float.
	Bits int
	// Zoned marks a timestamp with a time zone, or an array of them.
	Zoned bool
	// Size and Scale are the numbers in a declared type's parentheses. Size is -1 if there are none.
	Size, Scale int
}

var byOID, byName = index()

func index() (map[uint32]Type, map[string]Type) {
	oids, names := map[uint32]Type{}, map[string]Type{}
	for _, row := range table {
		t := Type{Name: row.name, OID: row.oid, Family: row.family, Bits: row.bits, Zoned: row.name == "timestamptz", Size: -1}
		oids[t.OID], names[t.Name] = t, t
		for alias := range strings.FieldsFuncSeq(row.aliases, func(r rune) bool { return r == ',' }) {
			names[alias] = t
		}
		if row.arrayOID != 0 {
			t = t.array()
			t.OID = row.arrayOID
			oids[t.OID] = t
		}
	}
	return oids, names
}

func (t Type) array() Type {
	t.Name, t.OID, t.Family, t.Element = t.Name+"[]", 0, Array, t.Family
	return t
}

// ByOID is a type as the wire protocol gives it. One that is not known is the zero Type.
func ByOID(oid uint32) Type { return byOID[oid] }

// Parse reads a type as either engine declares it: VARCHAR(32), timestamp(3) with time zone, INT4[].
// One that is not known has no Name. An array has no OID.
func Parse(declared string) Type {
	if element, isArray := strings.CutSuffix(declared, "[]"); isArray {
		return Parse(element).array()
	}
	name, rest, _ := strings.Cut(strings.ToLower(declared), "(")
	sizes, rest, _ := strings.Cut(rest, ")")
	t, known := byName[name+rest]
	if !known { // further words only qualify it, as in "double precision" and "interval day"
		name, _, _ = strings.Cut(name, " ")
		t = byName[name]
	}
	size, scale, _ := strings.Cut(sizes, ",")
	var err error
	if t.Size, err = strconv.Atoi(size); err != nil {
		t.Size = -1
	}
	t.Scale, _ = strconv.Atoi(strings.TrimSpace(scale)) // most types have none
	return t
}

// IsFloat4 reports the float that KWDB prints, compares and reads less exactly than it stores.
func (t Type) IsFloat4() bool { return t.Bits == 32 && (t.Family == Float || t.Element == Float) }

// Width is the most that a type of text holds. One that varies and declares no width has the given one.
func (t Type) Width(ofVarying int) int {
	switch {
	case t.Size >= 0:
		return t.Size
	case t.Name == "char", t.Name == "nchar":
		return 1
	}
	return ofVarying
}

// SecondDigits is the digits of a second that a time keeps.
func (t Type) SecondDigits(inTimeSeries bool) int {
	switch {
	case t.Size >= 0:
		return t.Size
	case inTimeSeries:
		return 3
	}
	return 6
}
