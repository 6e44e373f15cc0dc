package load

import (
	"io"
)

// copyChunkBytes is what pgconn sends in one message, less room for the row that fills it.
const copyChunkBytes = 60 << 10

// copy streams every row through one COPY, which PostgreSQL reads while the next rows are made.
func (l *loader) copy(source Source) error {
	data, pipe := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		var err error
		l.written, err = l.bulk.Copy("COPY "+l.tableAndColumns()+" FROM STDIN", data)
		data.CloseWithError(err)
		copied <- err
	}()
	defer pipe.CloseWithError(io.ErrUnexpectedEOF) // if source panics
	var chunk []byte
	var pipeErr error
	flush := func() error {
		_, pipeErr = pipe.Write(chunk)
		chunk = chunk[:0]
		l.reportProgress()
		return pipeErr
	}
	sourceErr := source.InBatches(func(row [][]byte) bool {
		for i := range l.fields {
			chunk = append(appendCopyValue(chunk, row[l.fields[i].position]), '\t')
		}
		chunk[len(chunk)-1] = '\n'
		l.sent++
		return len(chunk) >= copyChunkBytes
	}, flush)
	pipe.CloseWithError(sourceErr)
	copyErr := <-copied
	if copyStoppedSource := pipeErr != nil && copyErr != nil; sourceErr == nil || copyStoppedSource {
		return copyErr
	}
	return sourceErr
}

var copyEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

func appendCopyValue(out, value []byte) []byte {
	if value == nil {
		return append(out, `\N`...)
	}
	start := 0
	for i, b := range value {
		if escape := copyEscapes[b]; escape != 0 {
			out, start = append(append(out, value[start:i]...), '\\', escape), i+1
		}
	}
	return append(out, value[start:]...)
}
