package state

import (
	"encoding/json"

	"github.com/leitplanke/planke/internal/config"
)

// WarmTrust has encoding/json study the types of a trust record, which takes it
// far longer than decoding one.
func WarmTrust() { _, _ = json.Marshal((*record[config.Snapshot])(nil)) }

// WarmLog does the same for the log.
func WarmLog() { _, _ = json.Marshal((*Entry)(nil)) }
