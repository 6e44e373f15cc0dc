// Package demo holds the SQL that makes the demo's data.
package demo

import _ "embed"

// Meters creates and fills the tables customers, meters and readings.
//
//go:embed meters.sql
var Meters string
