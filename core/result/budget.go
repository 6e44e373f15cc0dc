package result

// An answer is held to its budget in one of three ways. Rows go through a Table. A list whose items can be measured
// ahead takes them from a Room. Anything else is encoded and made smaller in turn, by Shrink. Fit is the last guard
// behind all three.

// MinBytes is the least budget in which every answer still says something.
const MinBytes = 2000

// Budget caps a result. Zero means no cap.
type Budget struct {
	Rows  int
	Bytes int // of the whole envelope; it holds from MinBytes up
}

// Room is the bytes that are left for the JSON of an answer.
type Room int

// Take spends the room for values and a comma after each, unless it would leave less than reserved.
func Take[T any](room *Room, reserved Room, values ...T) bool {
	left := *room
	for _, value := range values {
		encoded, _ := Marshal(value) // one that cannot be encoded fails with its answer
		left -= Room(len(encoded) + len(","))
	}
	if left < reserved {
		return false
	}
	*room = left
	return true
}

// Shrink encodes an answer until it is within maxBytes. In between, giveUp makes it smaller, or reports that it
// cannot: the last answer is then returned as it is.
func Shrink(maxBytes int, encode func() ([]byte, error), giveUp func(excess int) bool) ([]byte, error) {
	for {
		answer, err := encode()
		if err != nil || len(answer) <= maxBytes || !giveUp(len(answer)-maxBytes) {
			return answer, err
		}
	}
}
