// Package demo gives tests the SQL that makes the demo's data.
package demo

import "kwdb-mcp-server/hosts/native/demo"

// Meters creates and fills the tables customers, meters and readings.
var Meters = demo.MetersSQL
