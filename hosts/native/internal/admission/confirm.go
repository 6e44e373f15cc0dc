package admission

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"
)

// AnswerLifetime is how long a person has to answer.
const AnswerLifetime = 5 * time.Minute

// maxRemembered bounds the used states that have not yet expired.
const maxRemembered = 100000

// Why an answer is not taken.
var (
	ErrForeign        = errors.New("the confirmation is for another caller or statement, or from a server with another --state-key")
	ErrExpired        = errors.New("the confirmation is over five minutes old")
	ErrUsed           = errors.New("the confirmation has already been used")
	errTooManyAnswers = errors.New("too many confirmations in five minutes")
)

// Signer issues states and redeems each once.
// The client carries that state from a question to its answer, so any copy of the server with the key can check it.
type Signer struct {
	key []byte

	mu    sync.Mutex
	used  map[string]time.Time // nonce to expiry
	swept time.Time
}

// NewSigner makes up a key if it is given none.
func NewSigner(key string) *Signer {
	return &Signer{key: []byte(cmp.Or(key, rand.Text())), used: map[string]time.Time{}}
}

// Issue makes a state that is good only for subject. It carries terms, which must hold no dot, to Redeem.
func (s *Signer) Issue(subject []byte, terms string, now time.Time) string {
	const nonceLength = 12
	return s.signed(strconv.FormatInt(now.Add(AnswerLifetime).Unix(), 10), rand.Text()[:nonceLength], terms, subject)
}

// signed keeps half of the digest, as a model may have to copy the state.
func (s *Signer) signed(expiry, nonce, terms string, subject []byte) string {
	mac, state := hmac.New(sha256.New, s.key), expiry+"."+nonce+"."+terms+"."
	fmt.Fprintf(mac, "%s%s", state, subject)
	return state + hex.EncodeToString(mac.Sum(nil)[:sha256.Size/2])
}

// Redeem uses a state up, and gives its terms.
func (s *Signer) Redeem(state string, subject []byte, now time.Time) (terms string, _ error) {
	parts := strings.Split(state, ".")
	if len(parts) != 4 || !hmac.Equal([]byte(state), []byte(s.signed(parts[0], parts[1], parts[2], subject))) {
		return "", ErrForeign
	}
	seconds, _ := strconv.ParseInt(parts[0], 10, 64) // this server wrote it, so it is a number
	nonce := parts[1]
	expiry := time.Unix(seconds, 0)
	if now.After(expiry) {
		return "", ErrExpired
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Sub(s.swept) > time.Minute {
		maps.DeleteFunc(s.used, func(_ string, expiry time.Time) bool { return now.After(expiry) })
		s.swept = now
	}
	if _, used := s.used[nonce]; used {
		return "", ErrUsed
	}
	if len(s.used) >= maxRemembered {
		return "", errTooManyAnswers
	}
	s.used[nonce] = expiry
	return parts[2], nil
}
