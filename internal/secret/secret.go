// Package secret finds the values that the model must not see, and masks them.
//
// A [Finder] gathers the values of one project from its dotenv files, the config
// files that git ignores, the user's credentials and the environment. A [Set]
// masks them in a text, and a [Stream] in a command's output. Pieces of a value
// and its common encodings are masked too. That stops accidents, not a program
// that encodes a value on purpose.
package secret

import (
	"strings"
	"unicode/utf8"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// A Value is one secret.
type Value struct {
	Name  string // as its mask shows it
	Place string // the file that holds it, or "" for the environment

	text   string
	kind   kind
	former bool // it was in its file at an earlier call
}

// A kind says where a value is masked.
type kind int

const (
	anywhere   kind = iota
	besideName      // it is short or ordinary, and would be found in harmless text
	public          // nowhere, and neither is what a secret has in common with it
)

// Reason returns what the log keeps of a masked value: its name.
func Reason(name string) eval.Reason {
	return eval.Reason{Permission: "secret", Subject: name, Action: rule.Allow}
}

const maskStart, maskEnd = "[planke:", "]"

// maskName returns a name as it may stand in a mask.
func maskName(name string) string {
	const longest = 64
	name = strings.Map(func(r rune) rune {
		if inMaskName(r) {
			return r
		}
		return '_'
	}, name)
	return name[max(0, len(name)-longest):]
}

func inMaskName(r rune) bool { return r < utf8.RuneSelf && isNameByte(byte(r)) }

// Masks returns the masks in a text, such as [planke:DB_PASSWORD]. The form
// [planke:NAME], as the docs show it, is not one.
func Masks(text string) (masks []string) {
	for _, rest := range strings.Split(text, maskStart)[1:] {
		name, _, closed := strings.Cut(rest, maskEnd)
		if closed && name != "" && name != "NAME" && name == maskName(name) {
			masks = append(masks, maskStart+name+maskEnd)
		}
	}
	return masks
}

func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }

func isNameByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' || c == '.' }

// span returns the length of the longest prefix of s whose bytes are all in.
func span(s string, in func(byte) bool) int {
	for i := range len(s) {
		if !in(s[i]) {
			return i
		}
	}
	return len(s)
}
