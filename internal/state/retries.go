package state

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/mask"
)

// maxRetryAsks bounds the asks that are kept for one command.
const maxRetryAsks = 16

func retries() kind { return kind{"retries", 256, 1} }

// A Retry holds the asks that arose while a command ran, and that nobody could
// answer. They go to the host's prompt when the command is sent again.
type Retry struct {
	Asks []RetryAsk `json:"asks"`

	// Taken is the host's mark on the call that has raised them, if one has.
	Taken string `json:"taken,omitempty"`
}

// A RetryAsk is one ask, masked as in the log.
type RetryAsk struct {
	eval.Reason
	Key string `json:"key"` // from AskKey
}

// AskKey identifies an ask without holding its subject.
func AskKey(r eval.Reason) string {
	sum := sha256.Sum256([]byte(r.Permission + "\x00" + r.Subject))
	return hex.EncodeToString(sum[:16])
}

func retryKey(session, command string) string { return session + " " + name(command) }

// KeepForRetry remembers an ask for the next time that a session sends a command.
func (s *Store) KeepForRetry(session, command string, ask RetryAsk) error {
	always := ask.Always
	if ask.Reason = maskReason(new(mask.Masker), ask.Reason); ask.Always != always {
		ask.Always = ""
	}
	return update(s, retries(), retryKey(session, command), func(retry *Retry) bool {
		if retry.Taken != "" {
			*retry = Retry{}
		}
		known := slices.ContainsFunc(retry.Asks, func(have RetryAsk) bool { return have.Key == ask.Key })
		if !known && len(retry.Asks) < maxRetryAsks {
			retry.Asks = append(retry.Asks, ask)
		}
		return true
	})
}

// TakeRetry returns the asks that are kept for a command, and forgets them. Only a
// call with the same stamp, which is the same call on another route, gets them too.
func (s *Store) TakeRetry(session, command, stamp string) (asks []RetryAsk, err error) {
	key := retryKey(session, command)
	if !exists(s.recordPath(retries(), key)) {
		return nil, nil
	}
	err = update(s, retries(), key, func(retry *Retry) bool {
		if retry.Taken != "" && retry.Taken != stamp {
			return false
		}
		asks, retry.Taken = retry.Asks, stamp
		return stamp != ""
	})
	return asks, err
}
