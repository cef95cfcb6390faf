package state

import "encoding/json"

// WarmLog has encoding/json study the types of a log entry, which takes it far
// longer than encoding one.
func WarmLog() { _, _ = json.Marshal((*Entry)(nil)) }
