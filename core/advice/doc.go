// Package advice tells a caller what to do next about a statement, from its text and what the engine said of it.
package advice
