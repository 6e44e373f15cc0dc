package remote

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const maxMessageBytes = 256 << 20

func isJSON(reply *http.Response) bool {
	return strings.HasPrefix(reply.Header.Get("Content-Type"), "application/json")
}

// read delivers the messages of a reply, or says why it holds none.
func read(reply *http.Response, deliver func([]byte)) error {
	if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream") {
		return cutShort(readEvents(reply.Body, deliver))
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxMessageBytes))
	if err != nil {
		return cutShort(err)
	}
	body = bytes.TrimSpace(body)
	var e Envelope
	answersARequest := json.Unmarshal(body, &e) == nil && e.ID != nil && string(e.ID) != "null"
	switch {
	case answersARequest:
		deliver(body)
	case reply.StatusCode >= http.StatusMultipleChoices:
		return statusError(reply, body)
	}
	return nil
}

func cutShort(err error) error {
	if err != nil {
		return fmt.Errorf("the server's answer was cut short, so the outcome is unknown: %w", err)
	}
	return nil
}

func readEvents(stream io.Reader, deliver func([]byte)) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxMessageBytes)
	var data []byte
	for lines.Scan() {
		if part, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			data = append(data, bytes.TrimSpace(part)...)
		} else if len(lines.Bytes()) == 0 && len(data) > 0 {
			deliver(data)
			data = nil
		}
	}
	return lines.Err()
}
