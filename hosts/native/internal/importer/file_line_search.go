package importer

// searchedOnce makes the search for a line's end go on where it stopped. A bufio.Scanner offers the
// whole line again after every few kilobytes that it reads, which takes quadratic time on a long one.
func (l *lines) searchedOnce() *lines {
	l.scanner.Split(new(lineSearch).split)
	return l
}

type lineSearch struct {
	// searched counts the bytes at the start of the line that are known not to end it.
	searched int
}

func (s *lineSearch) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if advance, _, err = splitLines(data[s.searched:], atEOF); advance == 0 {
		s.searched = max(len(data)-1, 0) // a CR at the end is judged by what follows it
		return 0, nil, err
	}
	advance, s.searched = s.searched+advance, 0
	return advance, data[:advance], err
}
