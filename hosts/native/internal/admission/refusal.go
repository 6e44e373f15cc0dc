package admission

// Refusal is the reason why the server sent nothing to the database.
type Refusal string

func (r Refusal) Error() string { return "refused: " + string(r) }
