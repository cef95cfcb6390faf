package config

// This file reads a planke.json.

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// settingNames returns the settings under one key of the file.
func settingNames(form Form) []string {
	switch form {
	case FormSandbox:
		return []string{Level, Writable, Secrets, Unconfined, Network, Dotenv, Mask, Unmask}
	case FormUndo:
		return []string{UndoSize, UndoAge}
	}
	return nil
}

func (f *File) addSettings(data []byte) error {
	const shape = `write {"sandbox": {...}, "undo": {...}}`
	root, err := parseJSON(f.Path, Decode(data))
	if err != nil {
		return err
	}
	if root.kind() != kindMap {
		return mistake(root, shape, "the file holds %s", root.kind())
	}
	for _, m := range ordered(root) {
		switch form := Form(fold(m.name)); {
		case form == "$schema":
		case settingNames(form) == nil:
			return mistake(m.key, shape+", and keep rules in opencode.json", "unknown key %q", m.name)
		case m.value.kind() != kindMap:
			return mistake(m.value, shape, "%q holds %s", m.name, m.value.kind())
		default:
			for _, setting := range ordered(m.value) {
				if err := f.addSetting(form, setting); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (f *File) addSetting(form Form, m member) error {
	names := settingNames(form)
	i := slices.IndexFunc(names, func(name string) bool { return fold(name) == fold(m.name) })
	if i < 0 {
		return mistake(m.key, fmt.Sprintf("the settings of %q are %s", form, strings.Join(names, ", ")),
			"unknown setting %q", m.name)
	}
	name, values := names[i], []node{m.value}
	if single := form == FormUndo || name == Level || name == Dotenv; !single {
		if m.value.kind() != kindList {
			return mistake(m.value, "write a list of strings", "%q holds %s", m.name, m.value.kind())
		}
		values = m.value.items()
	}
	for _, v := range values {
		if err := checkSetting(name, v); err != nil {
			return err
		}
		e := Entry{Form: form, Permission: name, Pattern: v.text(), Action: "set", spot: spotOf(v)}
		switch name {
		case Secrets, Unconfined:
			e.Pattern = plainSpaces(e.Pattern)
		case Network, Mask, Unmask:
			e.Pattern = strings.TrimSpace(e.Pattern)
		}
		f.Entries = append(f.Entries, e)
	}
	return nil
}

// checkSetting returns the mistake in a setting's value, or in one item of its list.
func checkSetting(name string, v node) error {
	text := fold(v.text())
	switch {
	case name == Level && !slices.Contains([]string{"full", "landlock", "none"}, text):
		return mistake(v, `write "full", "landlock" or "none"`, "this is not a level")
	case name == Dotenv && text != "open" && text != "hidden":
		return mistake(v, `write "open" or "hidden"`, "this is no value for %q", name)
	case name == UndoSize && parseSize(text) == 0:
		return mistake(v, `write a number and a unit, such as "500MB" or "2GB"`, "this is not a size")
	case name == UndoAge && parseAge(text) == 0:
		return mistake(v, `write a number and a unit, such as "12h" or "30d"`, "this is not an age")
	case v.kind() != kindScalar || text == "":
		return mistake(v, "write a string that is not empty", "this item of %q is empty or no string", name)
	case name == Network && !isHostOrSocket(text):
		const fix = `write a host such as "api.example.com" or "*.example.com:443", or the whole path of a socket`
		return mistake(v, fix, "this is no host")
	}
	return nil
}

func isHostOrSocket(text string) bool {
	isSocket := strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~/") || strings.HasPrefix(text, "@")
	_, err := netip.ParsePrefix(text)
	isRange := err == nil
	return isSocket || isRange || !strings.ContainsAny(text, "/@, ")
}

// parseSize returns the bytes in a size such as 2GB, or 0. A GB is 1024 MB.
func parseSize(text string) int64 {
	return parseAmount(text, map[string]int64{"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}, "b", "ib")
}

// parseAge returns the length of a time such as 12h or 30 days, or 0.
func parseAge(text string) time.Duration {
	const hour, day = int64(time.Hour), 24 * int64(time.Hour)
	units := map[string]int64{"h": hour, "hour": hour, "d": day, "day": day, "w": 7 * day, "week": 7 * day}
	return time.Duration(parseAmount(text, units, "s"))
}

// parseAmount returns a positive number times its unit, or 0. The unit may have one of the endings.
func parseAmount(text string, units map[string]int64, endings ...string) int64 {
	text = fold(text)
	unit := strings.TrimLeft(text, "0123456789. ")
	number, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, unit)), 64)
	factor := units[unit]
	for _, ending := range endings {
		factor = max(factor, units[strings.TrimSuffix(unit, ending)])
	}
	if amount := number * float64(factor); err == nil && amount < math.MaxInt64 {
		return int64(amount)
	}
	return 0
}
