package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
)

const lineBufferBytes = 64 << 10

// lineReceiver takes the messages of a client that writes a message, or a batch, on each line.
type lineReceiver struct {
	receive   func(*message) // gets refused messages too
	revision  func() string  // that the client has negotiated so far
	sendArray sendArray
}

// readAll returns the error that ended in, or ctx.
func (l lineReceiver) readAll(ctx context.Context, in io.Reader) error {
	buffered := bufio.NewReaderSize(in, lineBufferBytes)
	for ctx.Err() == nil {
		head, tail, err := readLine(buffered)
		line := bytes.TrimSpace(bytes.TrimPrefix(head, byteOrderMark))
		switch {
		case tail != nil:
			l.receive(&message{refusal: tooLarge(line, tail)})
		case len(line) > MaxMessageBytes:
			l.receive(&message{refusal: tooLarge(line, line)})
		case isBatch(line):
			l.receiveBatch(line)
		case len(line) > 0:
			l.receiveWithTenant(parseMessage(line))
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l lineReceiver) receiveBatch(line []byte) {
	members, refusal := parseBatch(line, l.revision())
	if refusal != nil {
		l.receive(&message{refusal: refusal})
		return
	}
	answerTogether(members, maxWriteAnswerHold, l.sendArray)
	for _, m := range members {
		l.receiveWithTenant(m)
	}
}

func (l lineReceiver) receiveWithTenant(m *message) {
	m.readTenant()
	l.receive(m)
}

// readLine returns a line in head. Of one far over the limit it keeps only the start, and the end in tail.
func readLine(in *bufio.Reader) (head, tail []byte, err error) {
	const room = MaxMessageBytes + len("\ufeff\r\n")
	for {
		part, err := in.ReadSlice('\n')
		switch {
		case len(head) <= room:
			head = append(head, part...)
		case tail == nil:
			tail = append(bytes.Clone(lastBytes(head)), lastBytes(part)...)
		default:
			tail = append(lastBytes(tail), lastBytes(part)...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return head, tail, err
		}
	}
}
