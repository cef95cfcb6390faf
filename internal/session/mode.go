package session

import (
	"encoding/json"
	"fmt"
	"strings"
)

// A Mode says which asks are answered without a person. No mode lifts a deny.
type Mode uint8

// The modes.
const (
	Off  Mode = iota // none
	Safe             // those whose outcome is contained
	On               // all, but for those where a deny might apply
)

func (m Mode) String() string {
	switch m {
	case Safe:
		return "safe"
	case On:
		return "on"
	}
	return "off"
}

// ParseMode reads a mode's name. It also takes true and false, for on and off.
func ParseMode(name string) (Mode, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "off", "false":
		return Off, nil
	case "safe":
		return Safe, nil
	case "on", "true":
		return On, nil
	}
	return Off, fmt.Errorf("the auto modes are safe, on and off, not %q", name)
}

// MarshalJSON writes the mode's name.
func (m Mode) MarshalJSON() ([]byte, error) { return json.Marshal(m.String()) }

// UnmarshalJSON reads a mode's name, or the boolean that version 1 of the state has.
func (m *Mode) UnmarshalJSON(data []byte) (err error) {
	*m, err = ParseMode(strings.Trim(string(data), `"`))
	return err
}
